"""Boards, their clocks, and the open tools that make and load their bitstreams."""
