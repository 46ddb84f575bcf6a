"""VAMPIRE, an encoder of word counts."""
