"""The models that the profiles choose between. Stages know them only by core/model.py."""
