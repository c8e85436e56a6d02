<!-- Gives one decision to every day of a series, and then names the days that refused it. -->
<script setup lang="ts">
import type { SeriesDay, Versioned } from "@api";
import { shallowRef } from "vue";
import { api, body } from "@/api/client";
import { formatDate } from "@/i18n/format";
import { describeCode } from "@/i18n/problems";
import ModalDialog from "@/ui/ModalDialog.vue";
import ReasonDialog from "@/ui/ReasonDialog.vue";
import { toast } from "@/ui/toasts";
import { t } from "./messages";

/** `restricted` are the restricted fences that an approver has been shown. */
const props = defineProps<{ id: string; verb: keyof typeof t.series; restricted?: Versioned[] }>();
const emit = defineEmits<{ close: []; decided: [] }>();

const refused = shallowRef<SeriesDay[]>();

async function decide(reason: string) {
  const { id, verb, restricted } = props;
  const params = { path: { id } };
  const { items } = await body(
    verb === "approve"
      ? api.POST("/api/v1/series/{id}/approve", { params, body: { reason, restricted } })
      : api.POST(`/api/v1/series/{id}/${verb}`, { params, body: { reason } }),
  );
  refused.value = items.filter(({ refusal }) => refusal);
  if (!refused.value.length) toast(t.seriesDecided[verb](id));
}

function close() {
  if (refused.value) emit("decided");
  emit("close");
}
</script>

<template>
  <ModalDialog v-if="refused?.length" :title="t.daysLeft(refused.length)" @close="close">
    <p>{{ t.daysLeftNote }}</p>
    <ul>
      <li v-for="day in refused" :key="day.id">{{ formatDate(day.start) }} · {{ describeCode(day.refusal!.code) }}</li>
    </ul>
  </ModalDialog>
  <ReasonDialog
    v-else
    :title="`${t.series[verb]} · ${id}`"
    :submit="t.series[verb]"
    :act="decide"
    :required="verb === 'reject'"
    @close="refused?.length || close()"
  >
    <p>{{ t.seriesNotes[verb] }}</p>
  </ReasonDialog>
</template>
