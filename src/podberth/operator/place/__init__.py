"""The controllers of Place: they release gated pods and report on new ones."""
