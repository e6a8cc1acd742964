/** Selects a line of a text area, counted from 1, and brings it into view. */
export function selectLine(area: HTMLTextAreaElement | null, line: number): void {
  if (!area) return;
  const lines = area.value.split("\n");
  const end = lines.slice(0, line).join("\n").length;
  area.focus();
  area.setSelectionRange(end - (lines[line - 1]?.length ?? 0), end);
  area.scrollTo(0, (area.scrollHeight * line) / lines.length - area.clientHeight / 2);
}
