"""Forward and inverse models, and the trainer that they share."""
