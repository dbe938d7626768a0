"""Steer: which nodes a DaemonSet's pods belong on."""
