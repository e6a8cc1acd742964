/** Puts the focus into the first field inside an element, and says whether there is one. */
export function focusFirstField(inside: Element | null | undefined): boolean {
  const first = inside?.querySelector<HTMLElement>('input, select, textarea, [contenteditable="true"], .form-add');
  first?.focus();
  return Boolean(first);
}
