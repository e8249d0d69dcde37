"""Mentions: their grammar, binding to exact targets, and expansion for the model."""
