export const FORMATS = [
  ['csv', 'CSV, for a spreadsheet'],
  ['json', 'JSON, for a program'],
  ['sarif', 'SARIF, open findings only'],
  ['pdf', 'PDF, a report for a client'],
] as const;
