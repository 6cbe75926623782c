// Decides whether what the house still owes is overdue.

// `knownUntil` is the latest time at which the house has signed that the debt's stream was no longer.
function judgeDebt(report, { dueBy, fault, gap, message, seq, ...where }, knownUntil) {
  if (knownUntil > dueBy) report.find(fault, `${message} That is overdue.`, seq, where);
  else if (report.to > dueBy) report.skip(gap, `${message} Other files are from after it was due, so verify a newer export of this stream.`, where);
  else report.skip(gap, message, { routine: true, ...where });
}

export function judgeDebtsOf({ report, streams, manifests }) {
  for (const { name, endings } of streams.values()) {
    for (const { size, at, debts } of endings) {
      const stillAt = manifests.stillAt(name, size);
      for (const debt of debts) judgeDebt(report, debt, Math.max(at, stillAt));
    }
  }
  // These come from the checks across streams, which end after the last stream.
  for (const debt of report.debts.splice(0)) {
    const name = debt.stream.split("/").slice(3).join("/");
    const end = streams.get(name)?.endings.at(-1);
    judgeDebt(report, debt, end ? Math.max(end.at, manifests.stillAt(name, end.size)) : 0);
  }
}
