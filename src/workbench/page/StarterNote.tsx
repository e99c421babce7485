import { batch } from "@preact/signals";
import type { JSX } from "preact";
import { compiler } from "./client.js";
import { inspection, notice, openFile, project, turnTo } from "./state.js";

async function makeJob(): Promise<void> {
  try {
    const added = await compiler.call(project.value, undefined, "starterJob");
    const kept = project.value.files.filter(({ name }) => !added.some((file) => file.name === name));
    const shader = inspection.value?.guest?.stage === "vertex" ? 0 : undefined;
    batch(() => {
      turnTo({ files: [...added, ...kept], main: added[0].name, shader });
      openFile.value = added[0].name;
    });
  } catch (error) {
    notice.value = (error as Error).message;
  }
}

/** Says so where code has no job of its own. */
export function StarterNote(): JSX.Element | null {
  if (inspection.value?.isJob !== false) return null;
  return (
    <div class="bar note">
      <span>This code has no job, so it runs on stand-in memory full of zeros.</span>
      <button type="button" onClick={makeJob}>
        Edit the job
      </button>
    </div>
  );
}
