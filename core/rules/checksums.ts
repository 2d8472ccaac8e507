function digitsOf(text: string): number[] {
  return Array.from(text.replace(/\D/g, ''), Number);
}

export function passesLuhn(text: string): boolean {
  const doubled = digitsOf(text)
    .reverse()
    .map((digit, index) => (index % 2 === 0 ? digit : ((digit * 2) % 10) + Math.floor(digit / 5)));
  return doubled.reduce((sum, digit) => sum + digit, 0) % 10 === 0;
}

export function isIban(text: string): boolean {
  const compact = text.replace(/[^a-z0-9]/gi, '');
  const numeric = (compact.slice(4) + compact.slice(0, 4)).replace(/[a-z]/gi, (letter) => String(parseInt(letter, 36)));
  return compact.length >= 15 && BigInt(numeric) % 97n === 1n;
}

/** Spain's DNI and NIE. */
export function isSpanishId(text: string): boolean {
  const id = text.toUpperCase();
  const number = Number(id.replace(/^[XYZ]/, (letter) => String('XYZ'.indexOf(letter))).replace(/\D/g, ''));
  return id.endsWith('TRWAGMYFPDXBNJZSQVHLCKE'.charAt(number % 23));
}

/** Brazil's CPF. */
export function isCpf(text: string): boolean {
  const digits = digitsOf(text);
  const checkDigit = (length: number): number =>
    ((digits.slice(0, length).reduce((sum, digit, index) => sum + digit * (length + 1 - index), 0) * 10) % 11) % 10;
  return new Set(digits).size > 1 && checkDigit(9) === digits[9] && checkDigit(10) === digits[10];
}
