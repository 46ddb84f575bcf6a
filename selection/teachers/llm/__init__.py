"""The teacher `llm:MODEL`: a language model behind an OpenAI-compatible server."""
