<script setup lang="ts">
import type { Device, NewPlan, Plan, Repeat, Suggestion, Volume } from "@api";
import { computed, reactive, ref, toRef, useTemplateRef, watch, watchEffect } from "vue";
import { useRouter } from "vue-router";
import BandChart from "@/airspace/BandChart.vue";
import CheckFindings from "@/airspace/CheckFindings.vue";
import DrawingMap from "@/airspace/DrawingMap.vue";
import EditorFooter from "@/airspace/EditorFooter.vue";
import GroundChart from "@/airspace/GroundChart.vue";
import HeightField from "@/airspace/HeightField.vue";
import MapDesk from "@/airspace/MapDesk.vue";
import { t as airspace } from "@/airspace/messages";
import PartFields from "@/airspace/PartFields.vue";
import { blankPart, partOf, type Part } from "@/airspace/parts";
import { checkFlight, listFences } from "@/airspace/reads";
import { useCheck } from "@/airspace/useCheck";
import { useDraft } from "@/airspace/useDraft";
import { useDrawing } from "@/airspace/useDrawing";
import { useGrounding } from "@/airspace/useGrounding";
import WindowFields from "@/airspace/WindowFields.vue";
import { api, body, ifMatch } from "@/api/client";
import { serverTime } from "@/api/clock";
import { readLatest } from "@/api/latest";
import { useAction } from "@/api/useAction";
import { useLoad } from "@/api/useLoad";
import { groundDatums } from "@/api/values";
import { common } from "@/i18n/common";
import { reword } from "@/i18n/remarks";
import { term } from "@/i18n/terms";
import { planToken } from "@/map/colours";
import { session } from "@/shell/session";
import ErrorNote from "@/ui/ErrorNote.vue";
import FileButton from "@/ui/FileButton.vue";
import FormField from "@/ui/FormField.vue";
import StatusBadge from "@/ui/StatusBadge.vue";
import { toast } from "@/ui/toasts";
import { t } from "./messages";
import RepeatFields from "./RepeatFields.vue";
import { useMission } from "./useMission";

const { devices, plan, amending } = defineProps<{ devices: Device[]; plan?: Plan; amending: boolean }>();
const emit = defineEmits<{ renew: [] }>();

const router = useRouter();
const fences = useLoad(listFences);
const quarterMs = 900_000;
const soon = Math.ceil(serverTime() / quarterMs) * quarterMs;
const at = (ms: number) => new Date(ms).toISOString();

function firstParts(): Part[] {
  if (!plan) return [{ ...blankPart("circle"), start: at(soon), end: at(soon + 4 * quarterMs) }];
  const shift = amending || Date.parse(plan.start) > serverTime() ? 0 : soon - Date.parse(plan.start);
  return plan.volumes.map((v) => ({ ...partOf(v), start: at(Date.parse(v.start) + shift), end: at(Date.parse(v.end) + shift) }));
}

const drawing = ref(useDrawing(firstParts()));
const id = ref(amending ? plan!.id : "");
const usual = devices.find(({ kind, status }) => kind === "drone" && status === "active") ?? devices[0]!;
const terms = reactive({ deviceId: plan?.deviceId ?? usual.id, priority: plan?.priority ?? 0, ground: plan?.ground });
const purpose = ref(plan?.purpose ?? "");
const repeat = ref<Repeat>();
const inFlight = amending && plan?.status === "active";

const flight = computed((): NewPlan | undefined => {
  const { finished, parts, layers } = drawing.value;
  if (!finished || !parts.every(({ start, end }) => start && end)) return undefined;
  const volumes = parts.map(({ start, end }, i): Volume => ({ ...layers[i], start: start!, end: end! }));
  return { ...terms, priority: terms.priority || 0, id: amending ? plan!.id : undefined, volumes };
});
const check = useCheck(() => flight.value, checkFlight);
const grounding = useGrounding(() => terms.deviceId);
const latest = useLoad(() => readLatest(terms.deviceId), { key: () => terms.deviceId });
const home = computed(() => (latest.data?.lng === undefined ? undefined : [latest.data.lng, latest.data.lat!]));
const findings = useTemplateRef("findings");

function apply({ volumes }: Suggestion) {
  volumes?.forEach(({ start, end, floor, ceiling }, i) => Object.assign(drawing.value.parts[i]!, { start, end, floor, ceiling }));
}

const mission = useMission(drawing, toRef(terms, "ground"));

const windowOf = ({ start, end }: Part) => ({ start, end });
const oneWindow = ref(new Set(drawing.value.parts.map(({ start, end }) => `${start} ${end}`)).size === 1);
watchEffect(() => oneWindow.value && drawing.value.parts.forEach((part) => Object.assign(part, windowOf(drawing.value.part))));

const moreShown = ref(!!(plan?.priority || plan?.ground));
watch(
  () => mission.taken,
  () => ([oneWindow.value, moreShown.value] = [true, moreShown.value || !!terms.ground]),
);

// The server would make a UUID, which nobody can say over the radio. The suffix stays, so that a retry is the same request.
const suffix = Math.random().toString(36).slice(2, 8);
const madeUpId = () => `${terms.deviceId.slice(0, 45)}-${suffix}`;

const markSaved = useDraft(
  () => [id.value, terms, purpose.value, repeat.value, drawing.value.parts],
  () => submit.busy,
);
const leave = (to = plan?.id) => router.push({ path: "/plans", query: { plan: to } });

const submit = useAction(async (): Promise<void> => {
  if (!drawing.value.validate() || !flight.value) return;
  if (repeat.value?.days?.length === 0) throw t.noDays;
  const asked = { ...flight.value, purpose: purpose.value };
  const saved = await body(
    amending
      ? api.PUT("/api/v1/plans/{id}", { params: { path: { id: plan!.id }, header: ifMatch(plan!) }, body: asked })
      : api.POST("/api/v1/plans", { body: { ...asked, id: id.value || madeUpId(), repeat: repeat.value } }),
  );
  toast(t.now(repeat.value ? saved.seriesId! : saved.id, saved.change ? airspace.changePending : term("status", saved.status)));
  markSaved();
  await leave(saved.id);
});
</script>

<template>
  <MapDesk :title="amending ? t.amendIt(id) : t.newPlan" @close="leave()">
    <DrawingMap v-model="drawing" :token="planToken" :fences="fences.data ?? []" :conflicts="check.answer?.conflicts" :home />
    <BandChart
      v-if="flight"
      :volumes="flight.volumes"
      :ground="terms.ground"
      :conflicts="check.answer?.conflicts"
      :suggestions="check.answer?.suggestions"
    />
    <GroundChart v-if="flight" :flight :conflicts="check.answer?.conflicts" />
    <template #panel>
      <form class="fields" @submit.prevent="submit.run()">
        <p v-if="amending && plan?.status === 'approved'" class="note" data-tone="warning">{{ t.amendNote }}</p>
        <p v-if="inFlight" class="note" data-tone="warning">{{ t.changeNote }}</p>
        <div class="pair">
          <FormField v-slot="field" :label="t.id">
            <input v-bind="field" v-model.trim="id" maxlength="64" :placeholder="t.idHint" :disabled="amending" />
          </FormField>
          <FormField v-slot="field" :label="common.device">
            <select v-bind="field" v-model="terms.deviceId" :disabled="inFlight">
              <option v-for="device in devices" :key="device.id">{{ device.id }}</option>
            </select>
          </FormField>
        </div>
        <FormField v-slot="field" :label="airspace.purpose"><input v-bind="field" v-model.trim="purpose" maxlength="500" /></FormField>
        <div class="row">
          <FileButton :label="t.upload" @choose="mission.take.run" /><small class="grow">{{ t.uploadHint }}</small>
        </div>
        <FormField v-if="mission.route" v-slot="field" :label="t.routeHeight">
          <input
            v-bind="field"
            v-model.lazy="mission.heightM"
            type="number"
            min="1"
            step="any"
            @keydown.enter.prevent="($event.target as HTMLElement).blur()"
          />
        </FormField>
        <p v-for="warning in mission.warnings" :key="warning" class="note" data-tone="warning">{{ reword(warning) }}</p>
        <ErrorNote :error="mission.take.error ?? fences.error" />
        <PartFields v-model="drawing" :name-of="airspace.volume" :add-label="t.addVolume" :usual-ceiling="String(session?.tenant.ceilingM)">
          <WindowFields v-model:start="drawing.part.start" v-model:end="drawing.part.end" required />
          <label v-if="drawing.parts.length > 1" class="row"><input v-model="oneWindow" type="checkbox" />{{ t.oneWindow }}</label>
        </PartFields>
        <RepeatFields v-if="!amending" v-model="repeat" :start="drawing.parts[0]?.start" />
        <details :open="moreShown" @toggle="moreShown = $event.newState === 'open'">
          <summary>{{ t.more }}</summary>
          <div class="pair">
            <FormField v-slot="field" :label="airspace.priority" :hint="t.priorityHint">
              <input v-bind="field" v-model="terms.priority" type="number" />
            </FormField>
            <HeightField v-model="terms.ground" :label="airspace.groundHeight" :hint="t.groundHint" :datums="groundDatums" />
          </div>
        </details>
        <div ref="findings" class="stack">
          <ErrorNote :error="check.error" />
          <CheckFindings v-if="check.answer" :findings="check.answer" :grounding>
            <template #suggestion="{ suggestion, text }">
              <button type="button" class="small" :aria-label="`${t.apply}: ${text}`" :disabled="check.outdated" @click="apply(suggestion)">
                {{ t.apply }}
              </button>
            </template>
          </CheckFindings>
        </div>
        <EditorFooter :error="drawing.fault ?? submit.error" @renew="emit('renew')">
          <div class="row">
            <span class="grow" role="status">
              <small v-if="!flight">{{ t.notChecked }}</small>
              <small v-else-if="check.outdated">{{ t.checking }}</small>
              <button v-else type="button" class="link" @click="findings?.scrollIntoView({ block: 'nearest' })">
                <StatusBadge v-if="check.answer?.conflicts.length" tone="danger">
                  {{ airspace.conflicts(check.answer.conflicts.length) }}
                </StatusBadge>
                <StatusBadge v-else-if="grounding" tone="danger">{{ t.mayNotFly }}</StatusBadge>
                <StatusBadge v-else-if="check.answer" tone="good">{{ airspace.conflicts(0) }}</StatusBadge>
                <StatusBadge v-else tone="danger">{{ t.checkFailed }}</StatusBadge>
              </button>
            </span>
            <button class="primary" :disabled="submit.busy">{{ inFlight ? t.askForChange : t.submit }}</button>
          </div>
        </EditorFooter>
      </form>
    </template>
  </MapDesk>
</template>

<style scoped>
summary {
  color: var(--accent);
  cursor: pointer;
}
details .pair {
  margin-top: var(--space-2);
}
</style>
