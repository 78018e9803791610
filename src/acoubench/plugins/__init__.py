"""The built-in plugins. They register through the same hooks as any other package."""
