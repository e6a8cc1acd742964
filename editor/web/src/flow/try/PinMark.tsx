export function PinMark(_: { node: string; pin: string }) {
  return null;
}
