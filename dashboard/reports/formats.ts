export const FORMATS = [
  ['csv', 'CSV, for a spreadsheet'],
  ['json', 'JSON, with every field'],
  ['sarif', 'SARIF, for code scanning'],
  ['pdf', 'PDF, a report for a client'],
] as const;
