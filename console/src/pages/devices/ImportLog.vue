<!-- Sends logs one by one. Those that fail stay chosen, so that they can go again with other options. -->
<script setup lang="ts">
import type { LogReceipt } from "@api";
import { computed, ref, shallowRef } from "vue";
import { api, body } from "@/api/client";
import { uploadWithProgress } from "@/api/upload";
import { useAction } from "@/api/useAction";
import { datums } from "@/api/values";
import { formatInstant, formatNumber, timeZone as tenantZone } from "@/i18n/format";
import { governs } from "@/shell/session";
import CharsetField from "@/ui/CharsetField.vue";
import ErrorNote from "@/ui/ErrorNote.vue";
import FieldRow from "@/ui/FieldRow.vue";
import FileButton from "@/ui/FileButton.vue";
import FormField from "@/ui/FormField.vue";
import ModalDialog from "@/ui/ModalDialog.vue";
import TermField from "@/ui/TermField.vue";
import TimeField from "@/ui/TimeField.vue";
import ImportRemarks from "./ImportRemarks.vue";
import { logsAmong, type LogFile } from "./logFiles";
import { t } from "./messages";
import { t as points } from "./points/messages";

const { id } = defineProps<{ id: string }>();
const emit = defineEmits<{ imported: []; retract: [upload: { importId: string }] }>();

const [timeZone, dateOrder, system] = [ref(""), ref<keyof typeof t.dateOrders>(), ref<number>()];
const [start, altRef, charset, pilotId] = [ref<number>(), ref<(typeof datums)[number]>(), ref<string>(), ref("")];

const chosen = shallowRef({ logs: [] as LogFile[], others: 0 });
const receipts = shallowRef(new Map<LogFile, LogReceipt>());
const errors = shallowRef(new Map<LogFile, unknown>());
const progress = ref({ name: "", bytes: 0, total: 0 });
const left = computed(() => chosen.value.logs.filter((log) => !receipts.value.has(log)));
const finished = computed(() => receipts.value.size > 0 && !left.value.length);
const accepted = computed(() => [...receipts.value.values()].reduce((sum, receipt) => sum + receipt.accepted, 0));

async function choose(files: File[]) {
  [chosen.value, receipts.value, errors.value] = [await logsAmong(files), new Map(), new Map()];
}

let stopper = new AbortController();
async function send(log: LogFile, onSent: (share: number) => void) {
  const file = await log.open().catch(() => Promise.reject(t.notUnzipped));
  const query = {
    filename: file.name,
    pilotId: pilotId.value || undefined,
    timeZone: timeZone.value || undefined,
    dateOrder: dateOrder.value,
    start: start.value === undefined ? undefined : new Date(start.value).toISOString(),
    altRef: altRef.value,
    charset: charset.value,
    system: system.value || undefined,
  };
  return body(
    api.POST("/api/v1/devices/{id}/import", { params: { path: { id }, query }, ...uploadWithProgress(file, onSent, stopper.signal) }),
  );
}

const sending = useAction(async () => {
  const logs = left.value;
  if (!logs.length) throw t.noFile;
  if (logs.length > 1 && start.value !== undefined) throw t.oneStart;
  [stopper, errors.value] = [new AbortController(), new Map()];
  const total = logs.reduce((sum, { size }) => sum + size, 0);
  let before = 0;
  for (const log of logs) {
    const show = (share: number) => (progress.value = { name: log.name, bytes: before + share * log.size, total });
    show(0);
    try {
      receipts.value = new Map(receipts.value).set(log, await send(log, show));
    } catch (error) {
      if (stopper.signal.aborted) break;
      errors.value = new Map(errors.value).set(log, error);
    }
    before += log.size;
  }
  if (receipts.value.size) emit("imported");
});
</script>

<template>
  <ModalDialog :title="t.importLog" :submit="finished ? undefined : t.import" :action="sending" @submit="sending.run()">
    <template v-if="sending.busy">
      <progress :value="progress.bytes" :max="progress.total" :aria-label="t.importLog" />
      <p class="row">
        <span class="grow">{{ t.sendingLog(receipts.size + errors.size + 1, chosen.logs.length, progress.name) }}</span>
        <button type="button" class="small" @click="stopper.abort()">{{ t.stop }}</button>
      </p>
    </template>
    <template v-else-if="!finished">
      <p class="muted">{{ t.logHint }}</p>
      <div class="row">
        <FileButton :label="t.chooseFiles" :folder-label="t.chooseFolder" @choose-all="choose" />
        <span class="grow">{{ left.length > 1 ? t.logCount(left.length) : left[0]?.name }}</span>
      </div>
      <small v-if="chosen.others">{{ t.notLogs(chosen.others) }}</small>
      <h3>{{ t.logOptions }}</h3>
      <FieldRow>
        <FormField v-slot="field" :label="t.timeZone">
          <input v-bind="field" v-model.trim="timeZone" list="log-zones" />
          <datalist id="log-zones"><option v-for="zone in new Set([tenantZone, 'UTC'])" :key="zone" :value="zone" /></datalist>
        </FormField>
        <FormField v-slot="field" :label="t.dateOrder">
          <select v-bind="field" v-model="dateOrder">
            <option :value="undefined">–</option>
            <option v-for="(name, value) in t.dateOrders" :key="value" :value>{{ name }}</option>
          </select>
        </FormField>
        <FormField v-slot="field" :label="t.system"><input v-bind="field" v-model="system" type="number" min="1" max="255" /></FormField>
        <TimeField v-model="start" :label="t.logStart" seconds />
        <TermField v-model="altRef" :label="t.logAltRef" group="datum" :choices="datums" none="–" />
        <CharsetField v-model="charset" />
        <FormField v-slot="field" :label="t.logPilot"><input v-bind="field" v-model.trim="pilotId" autocapitalize="off" /></FormField>
      </FieldRow>
    </template>
    <div v-if="!sending.busy && receipts.size + errors.size" role="status" class="stack outcomes" :class="{ finished }" tabindex="0">
      <p v-if="chosen.logs.length > 1">
        <strong>{{ t.logsImported(receipts.size, chosen.logs.length, formatNumber(accepted)) }}</strong>
      </p>
      <div v-for="[log, error] in errors" :key="log.name" class="stack">
        <h3>{{ log.name }}</h3>
        <ErrorNote :error />
      </div>
      <div v-for="[log, receipt] in receipts" :key="log.name" class="stack">
        <h3>{{ log.name }}</h3>
        <p v-if="receipt.accepted" class="note" data-tone="good">
          {{ t.accepted(formatNumber(receipt.accepted), formatInstant(receipt.from), formatInstant(receipt.to)) }}
        </p>
        <p v-if="receipt.rejectedInTotal">{{ t.rejected(formatNumber(receipt.rejectedInTotal)) }}</p>
        <ImportRemarks :remarks="[...(receipt.warnings ?? []), ...receipt.rejected.map(({ detail }) => detail)]" />
        <p v-if="receipt.importId && governs('approver')" class="row">
          <small class="grow">{{ points.wrongFile }}</small>
          <button type="button" class="small" @click="emit('retract', { importId: receipt.importId })">{{ points.retractImport }}</button>
        </p>
      </div>
    </div>
  </ModalDialog>
</template>

<style scoped>
progress {
  width: 100%;
}
.outcomes {
  max-height: 11rem;
  overflow-y: auto;
}
.finished {
  max-height: 60vh;
}
</style>
