const asElement = (target: EventTarget | null): Element => (target instanceof Element ? target : document.body);

export const isTyping = (target: EventTarget | null): boolean =>
  !!asElement(target).closest("textarea, select, [contenteditable=true], input:not([type=checkbox], [type=radio], [type=file])");

export const isControl = (target: EventTarget | null): boolean => !!asElement(target).closest("button, a, summary, input");

export const isOnCanvas = (target: EventTarget | null): boolean =>
  asElement(target) === document.body || !!asElement(target).closest(".canvas");

export const isInDialog = (target: EventTarget | null): boolean =>
  !!asElement(target).closest("[role=dialog], [role=menu]") || !!document.querySelector(".overlay");
