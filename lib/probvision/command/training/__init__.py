"""The recipes of the models that come with the course."""
