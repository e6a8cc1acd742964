import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type MouseEvent, type ReactNode, useEffect, useRef } from "react";

export interface Column<Row> {
  title: string;
  /** Shown in place of the title, which then only names the column. */
  head?: ReactNode;
  /** In pixels. Columns without one share the rest. */
  width?: number;
  number?: boolean;
  cell: (row: Row) => ReactNode;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string;
  rowHeight?: number;
  /** Called for a click or Enter on a row, outside its own links and controls. */
  onOpen?: (row: Row) => void;
  /** Called when the last row comes into view. */
  onEnd?: () => void;
}

/** Draws only the rows in view. It scrolls inside a flex column of bounded height, such as a Page or a Dialog. */
export function Table<Row>({ label, columns, rows, keyOf, rowHeight = 38, onOpen, onEnd }: TableProps<Row>) {
  const scroller = useRef<HTMLElement>(null);
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 12,
  });
  const inView = virtual.getVirtualItems();
  const first = inView[0]?.index ?? 0;
  const end = first + inView.length;
  useEffect(() => {
    if (end === rows.length) onEnd?.();
  }, [end, rows.length, onEnd]);

  const opening = (row: Row) =>
    onOpen && {
      tabIndex: 0,
      onClick: ({ target, currentTarget }: MouseEvent) => {
        if (target instanceof Element && target.closest("a, button, input, label, tr") === currentTarget) onOpen(row);
      },
      onKeyDown: (event: KeyboardEvent) => onRowKey(event, () => onOpen(row)),
    };

  return (
    <section ref={scroller} className="table-scroll" aria-label={label} tabIndex={onOpen ? undefined : 0}>
      <table className="table" aria-label={label} aria-rowcount={rows.length + 1}>
        <thead>
          <tr>
            {columns.map(({ title, head, width, number }) => (
              <th key={title} style={{ width }} className={number ? "number" : undefined}>
                {head ?? title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          <Gap height={first * rowHeight} />
          {rows.slice(first, end).map((row, at) => (
            <tr
              key={keyOf(row)}
              className="table-row"
              style={{ height: rowHeight }}
              aria-rowindex={first + at + 2}
              {...opening(row)}
            >
              {columns.map(({ title, number, cell }) => (
                <td key={title} className={number ? "number" : undefined}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
          <Gap height={(rows.length - end) * rowHeight} />
        </tbody>
      </table>
    </section>
  );
}

function Gap({ height }: { height: number }) {
  return height > 0 ? <tr style={{ height }} /> : null;
}

function onRowKey(event: KeyboardEvent, open: () => void): void {
  const row = event.currentTarget;
  if (event.target !== row) return;
  const neighbour = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
  if (event.key === "Enter") open();
  else if (neighbour instanceof HTMLElement) neighbour.focus();
  else return;
  event.preventDefault();
}
