import { semgrepRuleId } from '../semgrep-rule.js';
import { trivyCheckId } from '../trivy/check-id.js';

// What a SARIF report does not say about the tool that wrote it. Each pattern is for the slug of the driver's name.

export const SECRET_TOOLS = /gitleaks|trufflehog|detect-secrets|secretlint|gitguardian|ggshield|nosey|kingfisher/;
export const IAC_TOOLS = /checkov|tfsec|kics|terrascan|hadolint|cfn|kube-?linter|tflint|snyk iac/;
export const SEMGREP = /semgrep|opengrep/;
/** They run the same checks on whatever they reach, and keep their rules' ids. */
export const WEB_SCANNERS =
  /(?:^|-)(?:zap|zaproxy|nuclei|burp|dastardly|stackhawk|hawkscan|nikto|wapiti|acunetix|invicti|netsparker)(?:-|$)/;
export const AGENTS = /(?:^|-)(?:strix|pentest\w*|agent)(?:-|$)/;
/** They list every rule that ran, and not only those with a result. */
export const LISTS_ALL_RULES = /codeql|semgrep|opengrep|gitleaks/;
/** They scan images, and only a result of Grype says which. */
export const IMAGE_SCANNERS = /grype|anchore|docker-scout|snyk-container|dockle|twistcli/;

/** It reads files, so a URL in its report is the address of one, such as a remote Terraform module. */
export function readsFiles(tool: string): boolean {
  return (
    tool === 'trivy' || [SECRET_TOOLS, IAC_TOOLS, LISTS_ALL_RULES, IMAGE_SCANNERS].some((tools) => tools.test(tool))
  );
}

/** The name of a rule that stays the same across the tool's versions and settings. */
export function stableRuleId(tool: string, written: string): string {
  if (SEMGREP.test(tool)) return semgrepRuleId(written);
  return tool === 'trivy' ? trivyCheckId(written) : written;
}
