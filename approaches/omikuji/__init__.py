"""Parabel and Bonsai, from Omikuji."""
