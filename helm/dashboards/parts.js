// What the dashboards share. The SDK's types are generated from Grafana's schemas, and tsc holds us to them.
import * as common from '@grafana/grafana-foundation-sdk/common';
import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import * as prometheus from '@grafana/grafana-foundation-sdk/prometheus';
import * as stat from '@grafana/grafana-foundation-sdk/stat';
import * as statetimeline from '@grafana/grafana-foundation-sdk/statetimeline';
import * as table from '@grafana/grafana-foundation-sdk/table';
import * as timeseries from '@grafana/grafana-foundation-sdk/timeseries';

/** @typedef {{title: string, about: string, unit?: string, span?: number}} Heading */
/** @typedef {Record<string, string>} Queries PromQL by legend. */
/** @typedef {stat.PanelBuilder | statetimeline.PanelBuilder | table.PanelBuilder | timeseries.PanelBuilder} Panel */

const datasource = { type: 'prometheus', uid: '${datasource}' };

// Two of these labels may be absent: `cluster` with only one, and `node` on plain hosts. `instance` is always there.
export const inClusters = 'cluster=~"$cluster"';
const onKubernetesNodes = `${inClusters}, node=~"$node"`;
export const onNodes = `${onKubernetesNodes}, instance=~"$instance"`;
export const inPods = `${onNodes}, namespace=~"$namespace", pod=~"$pod"`;
export const byteRate = 'binBps';

/** @param {string} expr */
const query = (expr) => new prometheus.DataqueryBuilder().datasource(datasource).refId('A').expr(expr);

/**
 * @template {Panel} P
 * @param {P} panel
 * @param {Heading} heading
 */
function headed(panel, { title, about, unit = 'short', span = 12 }) {
  panel.title(title).description(about).unit(unit).span(span).height(9).datasource(datasource);
  return panel;
}

/**
 * Adds the cluster, if there is one, to the legend's last label. For a missing label, some Grafanas print its name.
 * @param {string} legend
 * @param {string} expr
 */
function withCluster(legend, expr) {
  const last = legend.slice(legend.lastIndexOf('{{') + 2, legend.lastIndexOf('}}'));
  return `label_join(${expr}, "${last}", " ", "${last}", "cluster")`;
}

/** @param {Queries} queries */
const ranges = (queries) =>
  Object.entries(queries).map(([legend, expr], i) => query(withCluster(legend, expr)).range().legendFormat(legend).refId('ABCDEF'[i]));

/**
 * A number that turns red above zero, unless it is `neutral`.
 * @param {Heading & {neutral?: boolean}} heading
 * @param {string} expr
 */
export function number(heading, expr) {
  const steps = heading.neutral
    ? [{ value: null, color: 'text' }]
    : [{ value: null, color: 'green' }, { value: 1, color: 'red' }];
  return headed(new stat.PanelBuilder(), { span: 4, ...heading })
    .height(4)
    .withTarget(query(expr).instant())
    .noValue('unknown')
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']))
    .thresholds(new dashboard.ThresholdsConfigBuilder().mode(dashboard.ThresholdsMode.Absolute).steps(steps));
}

/**
 * @param {Heading} heading
 * @param {Queries} queries
 */
export const graph = (heading, queries) =>
  headed(new timeseries.PanelBuilder(), heading)
    .targets(ranges(queries))
    .min(0)
    .showPoints(common.VisibilityMode.Never)
    .legend(new common.VizLegendOptionsBuilder().showLegend(true).placement(common.LegendPlacement.Bottom))
    .tooltip(new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending));

/**
 * A band for each series, whose values are indexes into `states`.
 * @param {Heading} heading
 * @param {Queries} queries
 * @param {[text: string, color: string][]} states
 */
export const timeline = (heading, queries, states) =>
  headed(new statetimeline.PanelBuilder(), heading)
    .targets(ranges(queries))
    .mergeValues(true)
    // With Grafana's default, colours by threshold, the bands would show thresholds and not these states.
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.Fixed))
    .legend(new common.VizLegendOptionsBuilder().showLegend(false))
    .mappings([{
      type: dashboard.MappingType.ValueToText,
      options: Object.fromEntries(states.map(([text, color], index) => [index, { text, color, index }])),
    }]);

const targetLink = {
  title: 'Open this target',
  url: '/d/memscout-target?var-target=${__data.fields.target:percentencode}' +
    '&var-instance=${__data.fields.instance:percentencode}&var-cluster=${__data.fields.cluster:percentencode}' +
    '&${datasource:queryparam}&${__url_time_range}',
};

/**
 * The series of `expr` as rows: its cluster if it has one, its labels `columns`, and the value as `valueName`.
 * `instance` is headed "host". A target links to its dashboard.
 * @param {Heading & {columns: string[], valueName?: string, ascending?: boolean, empty: string}} heading
 * @param {string} expr
 */
export function list(heading, expr) {
  const { columns, valueName, ascending, empty } = heading;
  const shown = ['cluster', ...columns, ...(valueName ? ['Value'] : [])];
  return headed(new table.PanelBuilder(), heading)
    .withTarget(query(expr).instant().format(prometheus.PromQueryFormat.Table))
    .noValue(empty)
    .withTransformation({ id: 'sortBy', options: { sort: [{ field: 'Value', desc: !ascending }] } })
    .withTransformation({ id: 'filterFieldsByName', options: { include: { names: shown } } })
    .withTransformation({
      id: 'organize',
      options: {
        indexByName: Object.fromEntries(shown.map((name, i) => [name, i])),
        renameByName: { instance: 'host', Value: valueName },
      },
    })
    .overrideByFieldType('string', [{ id: 'unit', value: 'string' }, { id: 'noValue', value: '-' }])
    .overrideByName('target', [{ id: 'links', value: [targetLink] }]);
}

/**
 * @param {string} label
 * @param {string} selector
 */
export const choice = (label, selector) =>
  new dashboard.QueryVariableBuilder(label)
    .datasource(datasource)
    .query(`label_values(memscout_target_info{${selector}}, ${label})`)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc);

/**
 * "All" also matches a missing label: host services have no namespace or pod.
 * @param {string} label
 * @param {string} selector
 */
const filter = (label, selector) =>
  choice(label, selector).multi(true).includeAll(true).allValue('.*').current({ text: 'All', value: '$__all' });

/**
 * @param {string} name
 * @param {Panel[]} panels
 * @param {dashboard.QueryVariableBuilder[]} [variables]
 */
export function board(name, panels, variables = []) {
  const builder = new dashboard.DashboardBuilder(`memscout / ${name}`)
    .uid(`memscout-${name.toLowerCase()}`)
    .tags(['memscout'])
    .time({ from: 'now-12h', to: 'now' })
    .refresh('1m')
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder('memscout')
        .type(dashboard.DashboardLinkType.Dashboards).tags(['memscout']).includeVars(true).keepTime(true),
    )
    .variables([
      new dashboard.DatasourceVariableBuilder('datasource').label('data source').type('prometheus'),
      filter('cluster', 'job="memscout"'),
      filter('node', `job="memscout", ${inClusters}`),
      filter('instance', onKubernetesNodes).label('host'),
      filter('namespace', onNodes),
      filter('pod', `${onNodes}, namespace=~"$namespace"`),
      ...variables,
    ]);
  panels.forEach((panel, index) => builder.withPanel(panel.id(index + 1)));
  const built = builder.build();
  built.links?.forEach((link) => delete link.placement); // the SDK would hide them in a menu
  return built;
}
