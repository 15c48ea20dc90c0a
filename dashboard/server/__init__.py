"""The web server: who may come in, and the routes that the browser modules call."""
