"""Nearest neighbours over ratings or purchases: user-user, item-item, and predicted ratings."""
