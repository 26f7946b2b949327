import { Column, type ColumnType, copyEight, type Problem, sameType, viewOf, WORDWISE_UP_TO } from '@millrace/core';
import { hasAt, isBlank } from '../ascii.js';
import type { TextColumn } from '../column-set.js';
import { Cell, type Page, PAGE_ROWS } from '../page.js';
import type { CellReader, Store } from './cell-reader.js';
import { Inference, STRING } from './inference.js';
import { misfit } from './misfit.js';

/** Turns one column's cells into values. */
export class ColumnBuilder {
  private store: Store | undefined;
  private kept: Column | undefined;
  private readonly first: number;

  constructor(
    readonly column: TextColumn,
    slot: number,
    readonly reader: CellReader,
    private readonly nulls: readonly Buffer[],
    private readonly reusesMemory: boolean,
  ) {
    this.first = slot * PAGE_ROWS;
  }

  markNulls({ kinds, spans, text, rows }: Page): void {
    for (const marker of this.nulls) {
      for (let cell = this.first, end = cell + rows; cell < end; cell++) {
        const start = spans[cell * 2];
        if (spans[cell * 2 + 1] - start !== marker.length || kinds[cell] < Cell.Bare) continue;
        if (kinds[cell] !== Cell.Quoted && hasAt(text, start, marker)) kinds[cell] = Cell.Null;
      }
    }
  }

  /** The rows that the column cannot take are added to `problems`. Nothing if it needs a wider type, or its first. */
  build(page: Page, problems: Map<number, Problem>): Column | undefined {
    const { type, declared, key } = this.column;
    const { clock } = this.reader;
    if (!type || (!declared && clock.givenType && !sameType(type, clock.givenType))) return undefined;
    if (type.kind === 'string') return this.copyText(page, type);
    const store = (this.store ??= this.reader.storeFor(type));
    const { kinds, spans, text, rows } = page;
    const column = this.emptyColumn(type, rows);
    for (let row = 0, cell = this.first; row < rows; row++, cell++) {
      const kind: Cell = kinds[cell];
      if (kind < Cell.Bare) continue;
      let start = spans[cell * 2];
      let end = spans[cell * 2 + 1];
      if (declared) {
        while (start < end && isBlank(text[start])) start++;
        while (start < end && isBlank(text[end - 1])) end--;
      }
      if (start === end && (declared || kind !== Cell.JsonString)) continue;
      if (start < end && store(column, row, text, start, end, kind)) {
        column.valid[row] = 1;
        continue;
      }
      const unsure = start < end && clock.unsure;
      if (!declared && !unsure && !clock.givenType) return undefined;
      if (!problems.has(row)) problems.set(row, misfit(key, type, text.toString('utf8', start, end), unsure));
    }
    return column;
  }

  /** Gives an inferred column a type that holds the page's cells too, and says whether that is a change. */
  widen({ kinds, spans, text, rows }: Page): boolean {
    const { column, reader } = this;
    this.store = undefined;
    if (reader.clock.givenType) {
      column.type = reader.clock.givenType;
      return true;
    }
    const inference = new Inference();
    if (column.type) inference.add(column.type);
    let exists = false;
    for (let cell = this.first; cell < this.first + rows && !inference.isSettled; cell++) {
      const kind: Cell = kinds[cell];
      const start = spans[cell * 2];
      const end = spans[cell * 2 + 1];
      exists ||= kind !== Cell.Absent;
      if (kind < Cell.Bare || (start === end && kind !== Cell.JsonString)) continue;
      inference.add(start === end ? STRING : reader.typeOf(text, start, end, kind), end - start);
    }
    if (!exists) return false;
    const { type } = inference;
    // Whatever else keeps a value out, a string takes it.
    column.type = column.type && sameType(type, column.type) ? STRING : type;
    return true;
  }

  private emptyColumn(type: ColumnType, rows: number): Column {
    const column = this.kept?.type === type ? this.kept : new Column(type, 0);
    if (this.reusesMemory) this.kept = column;
    column.grow(rows);
    column.valid.fill(0, 0, rows);
    column.heap.length = 0;
    return column;
  }

  private copyText({ kinds, spans, text, view, rows }: Page, type: ColumnType): Column {
    const column = this.emptyColumn(type, rows);
    const { words, valid, heap } = column;
    let size = 0;
    for (let row = 0, cell = this.first; row < rows; row++, cell++) {
      if (kinds[cell] >= Cell.Bare) {
        valid[row] = 1;
        size += spans[cell * 2 + 1] - spans[cell * 2];
      }
      words[row + 1] = size;
    }
    // The last word of a value may reach past its end.
    const bytes = heap.reserve(size + 8);
    const target = viewOf(bytes);
    for (let row = 0, cell = this.first; row < rows; row++, cell++) {
      const end = words[row + 1];
      let to = words[row];
      let from = spans[cell * 2];
      if (end - to > WORDWISE_UP_TO) {
        text.copy(bytes, to, from, from + end - to);
        continue;
      }
      for (; to < end; to += 8, from += 8) copyEight(view, from, target, to);
    }
    heap.length = size;
    return column;
  }
}
