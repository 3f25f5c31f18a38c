"""Guides say what to cut out. Each kind becomes a trimap."""

from mattekit.guides.guide import Guide

__all__ = ["Guide"]
