"""The checks whose method differs on a coprocessor. It shares the others with firmware."""
