/** How a month's documents are divided into tasks, and its tables into files. */
export const SIZES = {
  /** Each takes a fifth of a second as PDF, after the month has been read once for them all. */
  pagesATask: 100,
  /** A batch of days ends once it has this many lines, which take a few seconds. */
  linesABatch: 200_000,
  /** A day's lines are sorted by team and pod, about this many at a time. */
  linesSorted: 100_000,
  /** The tables of a group of teams are in memory together, compressed. */
  teamsAGroup: 500,
  linesAGroup: 500_000,
  /** A table of up to this many bytes is one plain file. */
  plainBytes: 64 * 2 ** 20,
  /** A team's plain file of more bytes than this may not fit in a mail beside its PDF, so it gets a compressed copy. */
  mailedBytes: 6_000_000,
  /** A spreadsheet takes 1,048,576 rows. */
  rowsAPart: 1_000_000,
  /** A part ends once it has this many bytes, compressed. */
  bytesAPart: 32 * 2 ** 20,
};
