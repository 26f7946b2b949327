/**
 * What a workload did. A fact is `[id, content]`: one row that an append table must have once, if its operation
 * succeeded. The ids are unique.
 */
export class Ledger {
  operations = [];

  /** The outcome is `succeeded`, `failed` or `unknown`, and may be changed later. */
  add(outcome, ...facts) {
    const operation = { number: this.operations.length, outcome, facts };
    this.operations.push(operation);
    return operation;
  }

  /** By outcome, from operation `first` on. */
  counts(first = 0) {
    const counts = { succeeded: 0, failed: 0, unknown: 0 };
    for (const { outcome } of this.operations.slice(first)) counts[outcome]++;
    return counts;
  }

  /** Compares `rows`, each `[id, content]`. An operation whose outcome is unknown is there whole or not at all. */
  findings(rows) {
    const found = new Map();
    for (const [id, content] of rows) found.set(id, [...(found.get(id) ?? []), content]);
    const findings = [];
    for (const { outcome, facts } of this.operations) {
      const happened = outcome === 'succeeded' || (outcome === 'unknown' && facts.some(([id]) => found.has(id)));
      if (!happened) continue;
      for (const [id, content] of facts) {
        const copies = found.get(id) ?? [];
        found.delete(id);
        if (copies.length === 0) findings.push({ kind: 'lost', id });
        else if (copies.length > 1) findings.push({ kind: 'doubled', id });
        else if (copies[0] !== content) findings.push({ kind: 'altered', id: `${id}: ${copies[0]} for ${content}` });
      }
    }
    return [...findings, ...[...found.keys()].map((id) => ({ kind: 'invented', id }))];
  }
}
