export function epssFile(scores, date = '2026-05-01') {
  const rows = Object.entries(scores).map(([cve, score]) => `${cve},${score},0.9\n`);
  return `#model_version:v2025.03.14,score_date:${date}T12:55:00Z\ncve,epss,percentile\n${rows.join('')}`;
}

export function kevFile(cves, date = '2026-05-02') {
  const vulnerabilities = cves.map((cveID) => ({
    cveID,
    vulnerabilityName: 'Code execution',
    dateAdded: '2022-04-04',
    dueDate: '2022-04-25',
    knownRansomwareCampaignUse: 'Known',
  }));
  return JSON.stringify({ catalogVersion: date.replaceAll('-', '.'), count: cves.length, vulnerabilities });
}
