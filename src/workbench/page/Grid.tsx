import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

const ROW_HEIGHT = 20;
/** Browsers cut taller elements short. */
export const MAX_ROWS = 1 << 19;

export interface Cell {
  readonly text: ComponentChildren;
  readonly class?: string;
  readonly title?: string;
}

interface Props {
  readonly label: string;
  readonly rows: number;
  readonly columns: readonly Cell[];
  /** In pixels. */
  readonly headWidth: number;
  readonly columnWidth: number;
  readonly corner: ComponentChildren;
  readonly head: (row: number) => Cell;
  readonly cell: (row: number, column: number) => Cell;
  /** Each is scrolled to when it changes. */
  readonly shownRow?: number;
  readonly shownColumn?: number;
}

/** Scrolls along one axis, unless the item is in sight. `fixed` is the size of the sticky heads. */
function scrolled(position: number, extent: number, fixed: number, size: number, index: number | undefined): number {
  if (index === undefined || index < 0) return position;
  const isInSight = index * size >= position && fixed + (index + 1) * size <= position + extent;
  return isInSight ? position : index * size - (extent - fixed - size) / 2;
}

/** A table with sticky heads, of which only the cells in sight exist. */
export function Grid({
  label,
  rows,
  columns,
  headWidth,
  columnWidth,
  corner,
  head,
  cell,
  shownRow,
  shownColumn,
}: Props): JSX.Element {
  const scroller = useRef<HTMLElement>(null);
  const [sight, setSight] = useState({ top: 0, left: 0, width: 0, height: 0 });
  const measure = (): void => {
    const { scrollTop = 0, scrollLeft = 0, clientWidth = 0, clientHeight = 0 } = scroller.current ?? {};
    setSight({ top: scrollTop, left: scrollLeft, width: clientWidth, height: clientHeight });
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(scroller.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    const box = scroller.current as HTMLElement;
    box.scrollTop = scrolled(box.scrollTop, box.clientHeight, ROW_HEIGHT, ROW_HEIGHT, shownRow);
  }, [shownRow]);
  useEffect(() => {
    const box = scroller.current as HTMLElement;
    box.scrollLeft = scrolled(box.scrollLeft, box.clientWidth, headWidth, columnWidth, shownColumn);
  }, [shownColumn, headWidth, columnWidth]);

  const within = (start: number, extent: number, size: number, total: number): number[] => {
    const first = Math.max(0, Math.min(total - 1, Math.floor(start / size)) - 2);
    return Array.from({ length: Math.min(total - first, Math.ceil(extent / size) + 4) }, (_, n) => first + n);
  };
  const seenRows = within(sight.top, sight.height, ROW_HEIGHT, rows);
  const seenColumns = within(sight.left, sight.width, columnWidth, columns.length);
  const skipped = <td class="spacer" style={{ width: `${(seenColumns[0] ?? 0) * columnWidth}px` }} />;
  const headStyle = { width: `${headWidth}px` };
  const style = { width: `${columnWidth}px` };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it is scrolled with the keys
    <section class="grid" ref={scroller} onScroll={measure} tabIndex={0} aria-label={label}>
      <div style={{ width: `${headWidth + columns.length * columnWidth}px`, height: `${(rows + 1) * ROW_HEIGHT}px` }}>
        <table style={{ width: `${headWidth + ((seenColumns.at(-1) ?? -1) + 1) * columnWidth}px` }}>
          <thead>
            <tr>
              <th style={headStyle}>{corner}</th>
              {skipped}
              {seenColumns.map((column) => (
                <th key={column} scope="col" style={style} class={columns[column].class}>
                  {columns[column].text}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            <tr style={{ height: `${(seenRows[0] ?? 0) * ROW_HEIGHT}px` }} />
            {seenRows.map((row) => {
              const { text, ...rest } = head(row);
              return (
                <tr key={row} {...rest}>
                  <th scope="row">{text}</th>
                  <td class="spacer" />
                  {seenColumns.map((column) => {
                    const { text: content, ...attributes } = cell(row, column);
                    return (
                      <td key={column} {...attributes}>
                        {content}
                      </td>
                    );
                  })}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </section>
  );
}
