"""The built-in writer's trained networks: they pick a page's ad lines and write its keywords."""

from clickworth.writer.lines import PickedLine, pick_lines

__all__ = ["PickedLine", "pick_lines"]
