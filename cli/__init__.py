"""The commands. They parse, call and print, and import heavy libraries only when they run."""
