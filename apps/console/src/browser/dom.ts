/** Pages are built from nodes and never from markup, so a name can only ever be text. */

export type Child = Node | string | false | null | undefined | readonly Child[];
type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

const SVG_TAGS = new Set(['svg', 'path', 'line']);

/** `selector` is a tag, and then its classes, as in `span.badge.good`. */
export function h(selector: string, attributes: Attributes | null, ...children: Child[]): Element {
  const [tag, ...classes] = selector.split('.');
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

/** Gives `parent` these children, and keeps the nodes that it can, and with them the focus and the selection. */
export function patch(parent: Element, ...children: Child[]): void {
  const wanted = nodesOf(children);
  wanted.forEach((node, index) => {
    const old = parent.childNodes.item(index);
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (old instanceof Element && node instanceof Element) patchElement(old, node);
    else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

function patchElement(old: Element, wanted: Element): void {
  for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old instanceof HTMLInputElement && old.value !== old.defaultValue) old.value = old.defaultValue;
  patch(old, ...wanted.childNodes);
}

/** A child that is left out keeps its place, so that its neighbours stay when it comes. */
function nodesOf(children: readonly Child[]): Node[] {
  return children.flatMap((child) => {
    if (child instanceof Node) return child;
    return child && typeof child === 'object' ? nodesOf(child) : new Text(child || '');
  });
}
