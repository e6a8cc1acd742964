import { createStore } from "zustand";
import { may } from "../../ui/permissions";
import type { Flow, Problem } from "../model";
import type { NodeTypes } from "../nodeTypes";
import { type Backup, keepBackup, newBackupKey } from "./backup";
import { findDraft, getProblems, putDraft, type Stored, statusOf } from "./calls";
import { compare, isNoDifference, onlyPlaced } from "./compare";
import { knownHarmless, withoutCredentials, withReferences } from "./credentials";
import { flowText, readFlow } from "./file";

export interface Saving {
  flow: Flow;
  problems: Problem[];
  unsaved: boolean;
  /** The version from elsewhere that last took the flow's place. */
  followed?: string;
  /** What was saved elsewhere while there were edits here. */
  theirs?: Stored;
  deleted?: boolean;
  /** Why the last try failed. What the server has refused is not sent again. */
  failure?: { message: string; refused: boolean };
  /** Something that is unsaved is not in the browser's storage either. */
  atRisk?: boolean;
}

const milliseconds = { quiet: 400, longestUnsaved: 2000, betweenLooks: 2500 };

/** Keeps one flow and its draft on the server in step, one call at a time. It knows nothing of the page. */
export class Saver {
  readonly state;
  /** Whether a page shows the flow. If none does, the saver works only until all is saved. */
  watched = false;
  private tag: string;
  /** The flow as the server has it. */
  private stored: Flow;
  private isUntouchedBackup: boolean;
  private unanswered: string[];
  private readonly backupKey: string;
  private queue = Promise.resolve();
  private timer?: number;
  private deadline = Infinity;

  constructor(
    readonly id: string,
    private readonly types: NodeTypes,
    start: Stored,
    backup?: Backup,
  ) {
    this.stored = readFlow(start.text);
    this.tag = backup?.tag ?? start.tag;
    this.unanswered = backup?.unanswered ?? [];
    this.isUntouchedBackup = Boolean(backup);
    this.backupKey = newBackupKey(id);
    const flow = backup ? readFlow(backup.text) : this.stored;
    this.state = createStore<Saving>(() => ({ flow, problems: [], unsaved: Boolean(backup) }));
    this.backUp();
  }

  get now(): Saving {
    return this.state.getState();
  }

  change(flow: Flow): void {
    if (flow === this.now.flow) return;
    const { failure, flow: before } = this.now;
    if (onlyPlaced(before, flow) || !may("subscriptions.edit")) {
      this.state.setState({ flow });
      return;
    }
    this.isUntouchedBackup = false;
    this.state.setState({ flow, unsaved: true, failure: failure?.refused ? undefined : failure });
    this.deadline = Math.min(this.deadline, Date.now() + milliseconds.longestUnsaved);
    this.syncIn(Math.min(milliseconds.quiet, this.deadline - Date.now()));
  }

  /** Saves what is unsaved, or else looks for changes made elsewhere. It never fails; the state tells how it went. */
  sync({ look = false } = {}): Promise<void> {
    this.deadline = Infinity;
    this.backUp();
    this.queue = this.queue.then(async () => {
      try {
        if (look || !this.canSend() || this.now.failure) await this.look();
        if (this.canSend()) await this.send();
        if (!this.now.failure?.refused) this.state.setState({ failure: undefined });
      } catch (error) {
        const refused = [413, 422].includes(statusOf(error));
        if (!this.now.failure?.refused) this.state.setState({ failure: { message: (error as Error).message, refused } });
      }
      this.backUp();
      if (this.deadline === Infinity && (this.watched || this.canSend())) this.syncIn(milliseconds.betweenLooks);
    });
    return this.queue;
  }

  /** Saves, and gives the draft's ETag. It throws if the server does not have what is on the page. */
  async saved(): Promise<string> {
    await this.sync();
    if (this.canSend() && !this.now.failure) await this.sync();
    const { theirs, deleted, unsaved, failure } = this.now;
    if (theirs) throw new Error("This flow was changed elsewhere. First choose which version to keep.");
    if (deleted) throw new Error("This flow was deleted.");
    if (unsaved) throw new Error(`Your changes are not saved yet. ${failure?.message ?? ""}`);
    return this.tag;
  }

  /** Ends a conflict, or brings a deleted flow back. A version that the user has not been told of is a new conflict. */
  keepMine(): void {
    this.tag = this.now.theirs?.tag ?? "";
    this.state.setState({ theirs: undefined, deleted: false, unsaved: true });
    void this.sync();
  }

  takeTheirs(): void {
    if (this.now.theirs) this.follow(this.now.theirs);
    void this.checkProblems();
  }

  /** Gives up what is unsaved. */
  discard(): void {
    this.state.setState({ unsaved: false, deleted: true, theirs: undefined });
    this.backUp();
  }

  async checkProblems(): Promise<void> {
    const { tag } = this;
    const problems = await getProblems(this.id).catch(() => undefined);
    if (problems && tag === this.tag) this.state.setState({ problems });
  }

  backUp(): void {
    const { flow, unsaved } = this.now;
    if (!unsaved) {
      keepBackup(this.backupKey);
      if (this.now.atRisk) this.state.setState({ atRisk: false });
      return;
    }
    const text = flowText(withoutCredentials(flow, this.types, knownHarmless(this.stored, this.types)));
    const lacksCredentials = text !== flowText(flow);
    const kept = keepBackup(this.backupKey, { text, tag: this.tag, unanswered: this.unanswered, lacksCredentials });
    this.state.setState({ atRisk: lacksCredentials || !kept });
  }

  private syncIn(delay: number): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => (document.hidden && !this.now.unsaved ? undefined : this.sync()), delay);
  }

  private canSend(): boolean {
    const { unsaved, theirs, deleted, failure } = this.now;
    return unsaved && !theirs && !deleted && !failure?.refused && may("subscriptions.edit");
  }

  private async send(): Promise<void> {
    const { flow } = this.now;
    const text = flowText(flow);
    const earlier = this.unanswered;
    this.unanswered = [...earlier.slice(-2), flowText(withoutCredentials(flow, this.types))];
    this.backUp();
    try {
      const { tag, problems, cleaned } = await putDraft(this.id, { text, tag: this.tag });
      this.tag = tag;
      this.unanswered = [];
      this.stored = cleaned ? readFlow(cleaned) : flow;
      const unsaved = !onlyPlaced(flow, this.now.flow);
      // With newer edits the references wait for the next save, as they are bound to the node's address.
      const shown = cleaned && !unsaved ? withReferences(this.now.flow, this.stored) : this.now.flow;
      this.state.setState({ flow: shown, problems, unsaved });
      // What was sent is all on one line, so a message that names a line needs the stored file's.
      if (problems.some(({ message }) => message.includes(" on line "))) await this.checkProblems();
    } catch (error) {
      const status = statusOf(error);
      if (status >= 400 && status < 500) this.unanswered = earlier;
      if (status !== 412 && status !== 428) throw error;
      await this.look();
    }
  }

  private async look(): Promise<void> {
    const found = await findDraft(this.id);
    if (!found) {
      if (this.tag) this.state.setState({ deleted: true, theirs: undefined });
      return;
    }
    if (this.now.deleted) this.state.setState({ deleted: false });
    if (found.tag === this.tag || found.tag === this.now.theirs?.tag) return;
    const theirs = readFlow(found.text);
    const isSame = (one: Flow, other: Flow): boolean => isNoDifference(compare(one, other));
    const masked = withoutCredentials(theirs, this.types);
    const isOurs = this.unanswered.some((sent) => isSame(readFlow(sent), masked));
    const { flow, unsaved } = this.now;
    // A backup has gaps for credentials, which the server may have got after all.
    const hasGapsOnly = isOurs && this.isUntouchedBackup && isSame(withoutCredentials(flow, this.types), masked);
    if (!unsaved || isSame(flow, theirs) || hasGapsOnly) {
      this.follow(found);
      await this.checkProblems();
    } else if (isOurs) {
      this.tag = found.tag;
      this.stored = theirs;
      this.unanswered = [];
    } else {
      this.state.setState({ theirs: found });
    }
  }

  private follow({ text, tag }: Stored): void {
    this.tag = tag;
    this.stored = readFlow(text);
    this.unanswered = [];
    this.state.setState({ flow: this.stored, followed: tag, unsaved: false, theirs: undefined, failure: undefined });
    this.backUp();
  }
}
