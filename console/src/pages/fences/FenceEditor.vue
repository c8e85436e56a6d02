<script setup lang="ts">
import type { Fence, NewFence } from "@api";
import { computed, reactive, ref, useTemplateRef, watch } from "vue";
import { useRouter } from "vue-router";
import DrawingMap from "@/airspace/DrawingMap.vue";
import EditorFooter from "@/airspace/EditorFooter.vue";
import MapDesk from "@/airspace/MapDesk.vue";
import { t as airspace } from "@/airspace/messages";
import PartFields from "@/airspace/PartFields.vue";
import { blankPart, partOf } from "@/airspace/parts";
import { listDevices, listFences } from "@/airspace/reads";
import { useCheck } from "@/airspace/useCheck";
import { useDraft } from "@/airspace/useDraft";
import { useDrawing } from "@/airspace/useDrawing";
import WindowFields from "@/airspace/WindowFields.vue";
import { nameOf } from "@/airspace/words";
import { api, body, fresh, ifMatch } from "@/api/client";
import { useAction } from "@/api/useAction";
import { useLoad } from "@/api/useLoad";
import { deviceKinds, parseIds } from "@/api/values";
import GroupChoices from "@/groups/GroupChoices.vue";
import { common } from "@/i18n/common";
import { term } from "@/i18n/terms";
import { fenceTokens } from "@/map/colours";
import { partsOf } from "@/map/shapes";
import { isMember } from "@/shell/session";
import ChoiceSet from "@/ui/ChoiceSet.vue";
import ErrorNote from "@/ui/ErrorNote.vue";
import FormField from "@/ui/FormField.vue";
import StatusBadge from "@/ui/StatusBadge.vue";
import TermField from "@/ui/TermField.vue";
import { toast } from "@/ui/toasts";
import FenceEffects from "./FenceEffects.vue";
import { bindsAll, fenceKinds, usuallyBound } from "./kinds";
import { t } from "./messages";
import { notesOf } from "./notes";
import ScheduleFields from "./ScheduleFields.vue";

const { fence } = defineProps<{ fence?: Fence }>();
const emit = defineEmits<{ renew: [] }>();

const router = useRouter();
const others = useLoad(async () => (await listFences()).filter(({ id }) => id !== fence?.id));
const drawing = ref(useDrawing(fence ? partsOf(fence).map(partOf) : [blankPart("polygon")]));
// A group may mark its own places, but has no say in the airspace.
const kinds: Fence["kind"][] = isMember() || fence?.ownerGroupId ? ["place"] : fenceKinds;
const form = reactive({
  id: fence?.id ?? "",
  name: fence?.name ?? "",
  kind: fence?.kind ?? kinds[0]!,
  marginM: fence?.marginM ?? ("" as const),
  dwellS: fence?.dwellS ?? ("" as const),
  start: fence?.start,
  end: fence?.end,
  schedule: (fence?.schedule ?? []).map((period) => ({ ...period })),
  deviceKinds: fence?.deviceKinds ?? [],
  deviceIds: fence?.deviceIds?.join(" ") ?? "",
  groupIds: fence?.groupIds ?? [],
});
// The former kind's defaults are emptied, so that the new kind's apply.
watch(
  () => form.kind,
  (_, was) => {
    if (form.marginM === (was === "no_fly" ? 50 : 0)) form.marginM = "";
    if (!form.deviceIds && form.deviceKinds.join() === (bindsAll(was) ? deviceKinds.join() : "drone")) form.deviceKinds = [];
  },
);

const markSaved = useDraft(
  () => [form, drawing.value.parts],
  () => save.busy,
);
const leave = (id = fence?.id) => router.push({ path: "/fences", query: { fence: id } });

// The API takes any id, since a program may make a fence before its devices. Here, an unknown one is a slip of the hand.
async function checkDevices() {
  const added = parseIds(form.deviceIds).filter((id) => !fence?.deviceIds?.includes(id));
  if (!added.length) return;
  const registered = new Set((await listDevices()).map(({ id }) => id));
  const unknown = added.filter((id) => !registered.has(id));
  if (unknown.length) throw t.unknownDevices(unknown.join(", "));
}

/** The terms that decide what the fence does. */
function draft(): NewFence {
  const [first, ...layers] = drawing.value.layers;
  return {
    ...notesOf(fence ?? {}),
    kind: form.kind,
    start: form.start,
    end: form.end,
    deviceKinds: [...form.deviceKinds],
    groupIds: [...form.groupIds],
    ...first,
    layers,
    id: fence?.id,
    closure: fence?.closure && form.kind === "no_fly",
    marginM: form.marginM === "" ? undefined : form.marginM,
    dwellS: (form.kind !== "advisory" && form.dwellS) || undefined,
    deviceIds: parseIds(form.deviceIds),
    schedule: form.schedule.map((period) => Object.fromEntries(Object.entries(period).filter(([, value]) => value?.length))),
  };
}

const checked = computed(() => !isMember() && drawing.value.finished && form.kind !== "advisory" && form.kind !== "place");
// It reads a month of points, so it waits for a longer pause than a plan's check.
const check = useCheck(
  () => (checked.value ? draft() : undefined),
  (terms, signal) => body(api.POST("/api/v1/fences/check", { params: { query: fresh() }, body: terms, signal })),
  800,
);
const effects = useTemplateRef("effects");

const save = useAction(async (): Promise<void> => {
  if (!drawing.value.validate()) return;
  await checkDevices();
  const terms = { ...draft(), id: form.id || undefined, name: form.name };
  const saved = fence
    ? await body(api.PUT("/api/v1/fences/{id}", { params: { path: { id: fence.id }, header: ifMatch(fence) }, body: terms }))
    : ((await body(api.POST("/api/v1/fences", { body: terms }))) as Fence);
  toast(common.saved);
  markSaved();
  await leave(saved.id);
});
</script>

<template>
  <MapDesk :title="fence ? t.editIt(nameOf(fence)) : t.newFence" @close="leave()">
    <DrawingMap v-model="drawing" :token="fenceTokens[form.kind]" :fences="others.data ?? []" />
    <template #panel>
      <form class="fields" @submit.prevent="save.run()">
        <div class="pair">
          <FormField v-slot="field" :label="t.name"><input v-bind="field" v-model.trim="form.name" :required="!form.id" /></FormField>
          <FormField v-slot="field" :label="t.id">
            <input v-bind="field" v-model.trim="form.id" maxlength="64" :placeholder="t.idHint" :disabled="!!fence" />
          </FormField>
          <TermField v-model="form.kind" :label="t.kind" :hint="t.demands[form.kind]" group="fenceKind" :choices="kinds" />
          <FormField v-slot="field" :label="t.margin">
            <input
              v-bind="field"
              v-model="form.marginM"
              type="number"
              min="0"
              step="any"
              :placeholder="form.kind === 'no_fly' ? '50' : '0'"
            />
          </FormField>
          <FormField v-if="form.kind !== 'advisory'" v-slot="field" :label="t.dwell" :hint="t.dwellHint">
            <input v-bind="field" v-model="form.dwellS" type="number" min="0" max="86400" placeholder="0" />
          </FormField>
        </div>
        <PartFields v-model="drawing" :name-of="t.layer" :add-label="t.addLayer" :usual-ceiling="airspace.unlimited" />
        <h3>{{ t.validity }}</h3>
        <WindowFields v-model:start="form.start" v-model:end="form.end" :hints="[fence ? '' : t.startHint, t.endHint]" />
        <ScheduleFields v-model="form.schedule" />
        <ChoiceSet v-model="form.deviceKinds" :label="t.binds" :choices="deviceKinds" :name="(kind) => term('deviceKind', kind)" />
        <GroupChoices v-model="form.groupIds" />
        <FormField v-slot="field" :label="t.deviceIds" :hint="t.bindsHint(usuallyBound(form.kind))">
          <input v-bind="field" v-model="form.deviceIds" />
        </FormField>
        <div v-if="checked" ref="effects">
          <ErrorNote v-if="!save.error" :error="check.error" />
          <FenceEffects v-if="check.answer" :effects="check.answer" />
        </div>
        <EditorFooter :error="drawing.fault ?? save.error ?? others.error" @renew="emit('renew')">
          <p v-if="checked" role="status">
            <small v-if="check.outdated">{{ t.checking }}</small>
            <button v-else type="button" class="link" @click="effects?.scrollIntoView({ block: 'nearest' })">
              <StatusBadge v-if="check.answer" :tone="check.answer.displaced.length || check.answer.caughtTotal ? 'warning' : 'good'">
                {{ t.effectsInShort(check.answer.displaced.length, check.answer.caughtTotal) }}
              </StatusBadge>
              <StatusBadge v-else tone="danger">{{ t.checkFailed }}</StatusBadge>
            </button>
          </p>
          <div class="pair">
            <button type="button" :disabled="save.busy" @click="leave()">{{ common.cancel }}</button>
            <button class="primary" :disabled="save.busy">{{ common.save }}</button>
          </div>
        </EditorFooter>
      </form>
    </template>
  </MapDesk>
</template>

<style scoped>
h3 {
  margin-bottom: calc(-1 * var(--space-2));
  padding-top: var(--space-3);
  border-top: 1px solid var(--line);
}
</style>
