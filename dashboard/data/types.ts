// What the API answers, taken from the server's own schemas so that the two cannot drift apart.
import type { z } from 'zod';
import type { AcceptanceView } from '../../core/services/acceptances/read.js';
import type { AuditView } from '../../core/services/audit.js';
import type { ComplianceSummary } from '../../core/services/compliance/summary.js';
import type { ConfigView } from '../../core/services/configs.js';
import type { ConnectionView } from '../../core/services/connections/schemas.js';
import type { SweepPreview } from '../../core/services/evidence/retention.js';
import type { ExportPreview } from '../../core/services/exports/export.js';
import type { GroupView } from '../../core/services/findings/counts.js';
import type { TrendView } from '../../core/services/findings/trend.js';
import type { BulkResult } from '../../core/services/findings/triage.js';
import type { ChannelView } from '../../core/services/notifications/channels.js';
import type { DeliveryView } from '../../core/services/notifications/delivery-log.js';
import type { NotificationView } from '../../core/services/notifications/inbox.js';
import type { AssetDetail, AssetSummary } from '../../core/services/posture/assets.js';
import type { listAttackPaths } from '../../core/services/posture/attack-paths.js';
import type { ExposureGraph } from '../../core/services/posture/exposure-graph.js';
import type { Coverage as CoverageView } from '../../core/services/posture/freshness.js';
import type { InventoryView } from '../../core/services/posture/inventory.js';
import type { IssueDetail, IssueSummary } from '../../core/services/posture/issues.js';
import type { ReportRunView, ReportView } from '../../core/services/reports/view.js';
import type { ReplayView } from '../../core/services/retests/settings.js';
import type { RetestView } from '../../core/services/retests/view.js';
import type { SavedView } from '../../core/services/saved-views.js';
import type { AdditionView, ScanSubjectView } from '../../core/services/scans/read.js';
import type { ScanView } from '../../core/services/scans/view.js';
import type { SourceView } from '../../core/services/sources.js';
import type { TargetView } from '../../core/services/targets.js';
import type { KeyView } from '../../core/services/tenancy/keys.js';
import type { SessionView } from '../../core/services/tenancy/sessions.js';
import type { TicketView } from '../../core/services/tickets/view.js';

export type { EvidenceView as Evidence } from '../../core/services/evidence/view.js';
export type { FindingChange } from '../../core/services/findings/edits.js';
export type {
  FindingDetail,
  FindingSummary,
  HistoryView as HistoryEntry,
} from '../../core/services/findings/schemas.js';
export type { FixDetail, FixSummary } from '../../core/services/fixes/view.js';
export type { Page } from '../../core/services/paging.js';
export type { UndoPreview } from '../../core/services/undo/preview.js';

export type Acceptance = z.infer<typeof AcceptanceView>;
export type Addition = z.infer<typeof AdditionView>;
export type Asset = z.infer<typeof AssetSummary>;
export type AssetInFull = z.infer<typeof AssetDetail>;
export type AuditEntry = z.infer<typeof AuditView>;
export type Changed = z.infer<typeof BulkResult>;
export type Channel = z.infer<typeof ChannelView>;
export type Compliance = z.infer<typeof ComplianceSummary>;
export type Config = z.infer<typeof ConfigView>;
export type Connection = z.infer<typeof ConnectionView>;
export type Coverage = z.infer<typeof CoverageView>;
export type Delivery = z.infer<typeof DeliveryView>;
export type Export = z.infer<typeof ExportPreview>;
export type Exposure = z.infer<typeof ExposureGraph>;
export type Group = z.infer<typeof GroupView>;
export type Inventory = z.infer<typeof InventoryView>;
export type Issue = z.infer<typeof IssueSummary>;
export type IssueInFull = z.infer<typeof IssueDetail>;
export type Key = z.infer<typeof KeyView>;
export type Notification = z.infer<typeof NotificationView>;
export type Paths = Awaited<ReturnType<typeof listAttackPaths>>;
export type Replay = z.infer<typeof ReplayView>;
export type Report = z.infer<typeof ReportView>;
export type ReportRun = z.infer<typeof ReportRunView>;
export type Retest = z.infer<typeof RetestView>;
export type Scan = z.infer<typeof ScanView>;
export type ScanSubject = z.infer<typeof ScanSubjectView>;
export type Session = z.infer<typeof SessionView>;
export type Source = z.infer<typeof SourceView>;
export type Sweep = z.infer<typeof SweepPreview>;
export type Target = z.infer<typeof TargetView>;
export type Ticket = z.infer<typeof TicketView>;
export type Trend = z.infer<typeof TrendView>;
export type User = Session['user'];
export type View = z.infer<typeof SavedView>;
