<script setup lang="ts">
import type { Plan } from "@api";
import { computed } from "vue";
import { common } from "@/i18n/common";
import { formatHeight, formatTime, formatWindow } from "@/i18n/format";
import { term } from "@/i18n/terms";
import StatusBadge from "@/ui/StatusBadge.vue";
import IntentFact from "./IntentFact.vue";
import { fenceName } from "./knownFences";
import { t } from "./messages";
import PlanStatus from "./PlanStatus.vue";
import { formatBand } from "./words";

const props = defineProps<{ plan: Plan }>();

const steps = computed(() => {
  const { createdAt, submittedBy, approval, closure, status, changeRejection, emergency } = props.plan;
  return [
    { label: t.submitted, at: createdAt, by: submittedBy, reason: undefined },
    approval && { ...approval, label: term("status", "approved"), by: approval.byPolicy ? t.byPolicy : approval.by },
    changeRejection && { ...changeRejection, label: t.changeRejected },
    emergency && { ...emergency, label: t.emergency },
    closure && { ...closure, label: term("status", status) },
  ].filter((step) => !!step);
});
const exceptions = computed(() => {
  const { waived, restricted, displaced, overridden } = props.plan.approval ?? {};
  return [
    {
      label: t.waived,
      ids: [
        ...(waived?.fences ?? []).map(({ id }) => fenceName(id)),
        ...(waived?.ceiling ? [t.theCeiling] : []),
        ...(waived?.terrain ? [t.theTerrain] : []),
      ],
    },
    { label: t.covered, ids: (restricted ?? []).map(({ id }) => fenceName(id)) },
    { label: t.displaced, ids: (displaced ?? []).map(({ planId }) => planId) },
    { label: t.overridden, ids: (overridden ?? []).map(({ id }) => id) },
  ].filter(({ ids }) => ids.length);
});
const culprit = computed(() => {
  const { cause, id } = props.plan.setback ?? {};
  return id && cause === "fence" ? fenceName(id) : id;
});
</script>

<template>
  <p v-if="plan.setback" class="note" data-tone="danger">{{ t.setback(term("cause", plan.setback.cause), culprit) }}</p>
  <section v-if="plan.change" class="note" data-tone="warning" :aria-label="t.change">
    <strong>{{ t.change }} · {{ formatTime(plan.change.requestedAt) }}</strong>
    <p v-for="(volume, i) in plan.change.volumes" :key="i">{{ t.volume(i + 1) }}: {{ formatWindow(volume) }} · {{ formatBand(volume) }}</p>
    <p v-if="plan.change.priority !== plan.priority">{{ t.priority }}: {{ plan.change.priority }}</p>
    <p v-if="plan.change.ground && formatHeight(plan.change.ground) !== formatHeight(plan.ground)">
      {{ t.ground }}: {{ formatHeight(plan.change.ground) }}
    </p>
    <p v-if="plan.change.purpose && plan.change.purpose !== plan.purpose">{{ t.purpose }}: {{ plan.change.purpose }}</p>
    <p>{{ t.changeNote }}</p>
  </section>
  <dl class="facts">
    <dt>{{ common.status }}</dt>
    <dd class="row">
      <PlanStatus :plan /><StatusBadge v-if="plan.amended">{{ t.amended }}</StatusBadge>
    </dd>
    <dt>{{ common.device }}</dt>
    <dd>{{ plan.deviceId }}</dd>
    <dt>{{ t.pilot }}</dt>
    <dd>{{ plan.pilotId }}</dd>
    <template v-if="plan.purpose">
      <dt>{{ t.purpose }}</dt>
      <dd>{{ plan.purpose }}</dd>
    </template>
    <template v-if="plan.seriesId">
      <dt>{{ t.seriesName }}</dt>
      <dd>{{ plan.seriesId }}</dd>
    </template>
    <dt>{{ t.priority }}</dt>
    <dd>{{ plan.priority ?? 0 }}</dd>
    <template v-if="plan.ground">
      <dt>{{ t.ground }}</dt>
      <dd>{{ formatHeight(plan.ground) }}</dd>
    </template>
    <template v-for="(volume, i) in plan.volumes" :key="i">
      <dt>{{ t.volume(i + 1) }}</dt>
      <dd>{{ formatWindow(volume) }}<br />{{ formatBand(volume) }}</dd>
    </template>
    <template v-for="{ label, at, by, reason } in steps" :key="label">
      <dt>{{ label }}</dt>
      <dd>
        {{ formatTime(at) }} · {{ by }}
        <p v-if="reason" class="muted">{{ reason }}</p>
      </dd>
    </template>
    <template v-for="{ label, ids } in exceptions" :key="label">
      <dt>{{ label }}</dt>
      <dd>{{ ids.join(", ") }}</dd>
    </template>
    <IntentFact v-if="!plan.closure" :plan-id="plan.id" />
  </dl>
</template>
