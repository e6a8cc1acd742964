export function Watching(_: { flow: string }) {
  return null;
}
