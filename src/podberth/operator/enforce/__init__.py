"""The controllers of Enforce: they find candidates, evaluate them and carry out moves."""
