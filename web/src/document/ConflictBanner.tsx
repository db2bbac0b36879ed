import { settleConflict } from "./files.ts";
import { useDocument } from "./store.ts";

export function ConflictBanner() {
  const conflict = useDocument((state) => state.conflict);
  if (!conflict) return null;
  return (
    <div className="banner warning" role="alert">
      <strong className="grow">The file has changed on disk, and you have unsaved changes.</strong>
      <button type="button" className="button" onClick={() => settleConflict("disk")}>
        Load from disk
      </button>
      <button type="button" className="button" onClick={() => settleConflict("mine")}>
        Keep mine and save
      </button>
    </div>
  );
}
