import { deviceName, devicesFigure } from "../../../core/devices.js";
import { counted } from "../../../core/words.js";
import { screenPath } from "../../../render/portal-links.js";
import { type Answer, useAnswer } from "../api.js";
import { minute } from "../format.js";
import { GPU_STATES, gpuCount, StatesBar, StatesLegend } from "../parts/bars.js";
import { Card, Page, Pager, Unknown } from "../parts/layout.js";
import { Empty, Loaded, Notes } from "../parts/states.js";
import { type Column, Named, Table } from "../parts/table.js";
import { useParameters } from "../place.js";

type Now = Answer<"fleet">;

const HOLDERS_NAMED = 4;

export function Fleet() {
  const { page, ...chosen } = useParameters("deployment", "cluster", "pool", "page");
  const asking = useAnswer("fleet", { ...chosen, page });
  const about = `${asking.answer?.isOwnPart ? "The GPUs that your teams held" : "What the GPUs did"} in each cluster's latest hour, as means over that hour`;
  return (
    <Page title="Fleet now" about={about}>
      <Loaded asking={asking}>
        {({ notes, pools, nodes, states, gpus, neuronDevices, isOwnPart, watchedAt }) => (
          <>
            <Notes notes={notes} />
            {pools.length === 0 ? (
              <Empty
                title={
                  watchedAt && isOwnPart ? "Your teams were seen to hold no GPU in the latest hour" : "No pool is known"
                }
              />
            ) : (
              <>
                <Card
                  title={
                    neuronDevices ? `GPUs: ${devicesFigure(gpus, neuronDevices, gpuCount)}` : `${gpuCount(gpus)} GPUs`
                  }
                >
                  <div class="tall">
                    <StatesBar states={states} gpus={gpus} />
                    <StatesLegend states={states} />
                  </div>
                </Card>
                <Pools pools={pools} states={states} />
                <Card
                  title={chosen.pool ? `Nodes of ${chosen.pool}` : "Nodes"}
                  aside={
                    chosen.pool ? (
                      <a href={screenPath("fleet")}>All pools</a>
                    ) : (
                      <span class="quiet">Those that need attention first</span>
                    )
                  }
                >
                  <Nodes nodes={nodes.rows} />
                  <Pager of={nodes} what="nodes" pathTo={(page) => screenPath("fleet", { ...chosen, page })} />
                </Card>
              </>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Pools({ pools, states: all }: Pick<Now, "pools" | "states">) {
  const figures = GPU_STATES.filter(([state]) => all[state] > 0).map(
    ([state, title]): Column<Now["pools"][number]> => ({
      ...{ title, isFigure: true, isExtra: true },
      cell({ states, isStale }) {
        const isUnread =
          ["busy", "heldIdle"].includes(state) && states.heldUnread > 0 && states.busy + states.heldIdle === 0;
        return (isStale && state !== "unknown") || isUnread ? <Unknown /> : gpuCount(states[state]);
      },
    }),
  );
  return (
    <Card title="Pools">
      <Table
        label="Pools"
        rows={pools}
        pathOf={({ deployment, cluster, pool }) => screenPath("fleet", { deployment, cluster, pool })}
        columns={[
          { title: "Pool", cell: (row) => <Named name={row.pool} within={[row.deployment, row.cluster]} /> },
          { title: "State", cell: (row) => <StatesBar {...row} /> },
          {
            title: "GPUs",
            isFigure: true,
            isExtra: true,
            cell: (row) => devicesFigure(row.gpus, row.neuronDevices, gpuCount),
          },
          ...figures,
          {
            ...{ title: "Age of the data", isFigure: true },
            cell: ({ age, through, isStale }) => (
              <time dateTime={through} title={`The hour to ${minute(through)}`} class={isStale ? "warning" : undefined}>
                {age}
              </time>
            ),
          },
        ]}
      />
    </Card>
  );
}

function Nodes({ nodes }: { nodes: Now["nodes"]["rows"] }) {
  return (
    <Table
      label="Nodes"
      rows={nodes}
      columns={[
        {
          title: "Node",
          cell: (row) => (
            <>
              <Named name={row.node} within={[`${row.cluster}/${row.pool}`, row.instanceType]} />
              <div class="narrow-only">
                <NodeState {...row} />
              </div>
            </>
          ),
        },
        { title: "State", isExtra: true, cell: (row) => <NodeState {...row} /> },
        {
          title: "Held by",
          cell: ({ cluster, instanceType, holders }) => (
            <ul class="holders">
              {holders.slice(0, HOLDERS_NAMED).map(({ team, namespace, workload, held }) => (
                <li key={`${team}/${namespace}/${workload}`}>
                  <a href={screenPath("explain", { team, cluster, namespace, workload })}>{workload}</a>
                  <span class="quiet small">
                    {team}, {counted(held, deviceName([instanceType]))}
                  </span>
                </li>
              ))}
              {holders.length > HOLDERS_NAMED && <li class="quiet small">and {holders.length - HOLDERS_NAMED} more</li>}
            </ul>
          ),
        },
      ]}
    />
  );
}

function NodeState({ states, gpus, isStale, through }: Now["nodes"]["rows"][number]) {
  const found = GPU_STATES.filter(([state]) => states[state] > 0);
  return (
    <div class={isStale ? "stale" : undefined}>
      <StatesBar states={states} gpus={gpus} />
      <small>
        {isStale && `Not known now. In the hour to ${minute(through)}: `}
        {found.map(([state, name]) => `${gpuCount(states[state])} ${name.toLowerCase()}`).join(", ")}
      </small>
    </div>
  );
}
