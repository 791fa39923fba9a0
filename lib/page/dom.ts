/** Strings become text nodes, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = '',
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function button(className: string, onClick: () => void, ...children: (Node | string)[]): HTMLButtonElement {
  const node = element('button', className, ...children);
  node.addEventListener('click', onClick);
  return node;
}

export function section(parent: HTMLElement, title: string, className = ''): HTMLElement {
  return parent.appendChild(element('section', className, element('h2', '', title)));
}

/** A colour of style.css, in the present theme. */
export function color(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Calls `redraw` when the width of `node`, or the theme, has changed. */
export function onLookChange(node: HTMLElement, redraw: () => void): void {
  let width = node.clientWidth;
  new ResizeObserver(() => {
    if (node.clientWidth === width) return;
    width = node.clientWidth;
    requestAnimationFrame(redraw);
  }).observe(node);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);
}
