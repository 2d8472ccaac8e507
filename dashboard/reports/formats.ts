export const FORMATS = [
  ['csv', 'CSV, for a spreadsheet'],
  ['json', 'JSON, for a program'],
  ['sarif', 'SARIF, for code scanning'],
  ['pdf', 'PDF, a report for a client'],
] as const;
