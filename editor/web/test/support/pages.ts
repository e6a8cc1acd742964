export const dialog = (page, name) => page.getByRole("dialog", { name, exact: true });
export const row = (page, text) => page.locator(".table-row", { hasText: text });
export const shows = (within, text) => within.getByText(text).first().waitFor();
export const go = (page, name) => page.getByRole("link", { name, exact: true }).click();
