/** Versions of Trivy write one check as "KSV001", "AVD-KSV-0001" or "KSV-0001". */
export function trivyCheckId(written: string): string {
  const [, prefix, number = ''] = /^(?:AVD-)?([A-Z]{2,6})-?(\d{1,4})$/.exec(written) ?? [];
  return prefix ? `${prefix}-${number.padStart(4, '0')}` : written;
}
