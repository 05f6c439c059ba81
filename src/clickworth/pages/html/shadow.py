"""Declarative shadow DOM, which a browser shows in place of an element's own children without any script."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

_ROOTS = "template[shadowrootmode], template[shadowroot]"
_MAX_NESTING = 20


def attach_shadow_roots(tree: LexborHTMLParser) -> None:
    """Replace each host's children with its shadow tree, and put the children in that tree's slots."""
    for _ in range(_MAX_NESTING):  # a shadow tree's own hosts can be found once it is attached
        templates = tree.css(_ROOTS)
        if not templates:
            return
        for template in templates:
            _attach(template)


def _attach(template: LexborNode) -> None:
    host, [shadow, *_] = template.parent, template.template_fragments()
    if host is None:
        return
    children = [child for child in host.iter(include_text=True) if child.mem_id != template.mem_id]
    slots = {slot.attributes.get("name") or "": slot for slot in reversed(shadow.css("slot"))}
    filled = set()
    for child in children:
        name = (child.attributes.get("slot") or "") if child.is_element_node else ""
        if name not in slots:
            child.decompose(recursive=False)
            continue
        slots[name].insert_before(child, move=True)
        if not child.is_empty_text_node:
            filled.add(name)
    for slot in shadow.css("slot"):
        if (slot.attributes.get("name") or "") not in filled:
            slot.unwrap(delete_empty=True)  # its own children are the fallback
        else:
            slot.decompose(recursive=False)
    for child in list(shadow.iter(include_text=True)):
        template.insert_before(child, move=True)
    template.decompose(recursive=False)
