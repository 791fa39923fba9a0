import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';

/** A colour of style.css, in the present theme. */
export function color(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** A canvas must be drawn again when this changes. */
export function useDark(): boolean {
  const [query] = useState(() => matchMedia('(prefers-color-scheme: dark)'));
  const [dark, setDark] = useState(query.matches);
  useEffect(() => {
    query.onchange = () => setDark(query.matches);
    return () => (query.onchange = null);
  }, []);
  return dark;
}

export function useWidth(ref: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const node = ref.current as HTMLElement;
    setWidth(node.clientWidth);
    const observer = new ResizeObserver(() => requestAnimationFrame(() => setWidth(node.clientWidth)));
    observer.observe(node);
    return () => observer.disconnect();
  }, []);
  return width;
}
