#pragma once

// Every number that decides a verdict, with its reason. Those that a user may set are in LeakSettings.
// docs/detector.md states the rules, and docs/accuracy.md how to score a change.

#include <cstddef>

#include "memscout/units.h"

namespace memscout::analysis::rule {

using namespace std::chrono_literals;

// --- Windows

/// Just long enough to hold a runaway's three minutes.
inline constexpr Seconds kShortestWindow = 195s;
/// Each doubling of the length has this many windows, so growth is never seen much shorter than it is.
inline constexpr int kWindowsInOctave = 4;
/// Enough to reach two months.
inline constexpr int kWindowOctaves = 15;
/// A window's floors: few enough that each part spans a collector's tooth, enough to show a bend.
inline constexpr int kTrendParts = 9;
/// With more parts empty than this, a gap hides the window.
inline constexpr std::size_t kMostEmptyParts = 2;
/// Fewer samples line up by chance, so they must show more growth in proportion.
inline constexpr double kAmpleSamples = 24;

// --- Sustained, and not slowing

/// Growth under this part of a rate is no longer that growth: a quarter that rests, a stall, a fix.
inline constexpr double kStalledPace = 0.25;
/// Growth above this part of a rate keeps up with it. The gap to the last keeps verdicts from flapping.
inline constexpr double kKeptPace = 1.0 / 3;
/// Growth this many times faster than before has a new cause.
inline constexpr double kQuickening = 3;
/// The steepest quarter may hold one step, so the other three vouch for the rise. They count for a little more than
/// their share, since they are the slowest by selection.
inline constexpr double kVouchingQuarters = 2.5;
/// A second half under this part of the first half's rate is levelling off.
inline constexpr double kSlowing = 0.75;
/// Less is enough when each quarter is slower than the last, which noise seldom does.
inline constexpr double kEverSlowing = 0.92;
/// And in an instance that is younger than kYoungWarmUps, where a warm-up is the likeliest cause.
inline constexpr double kYoungSlowing = 0.9;
inline constexpr double kYoungWarmUps = 4;
/// A window is the tail of faster growth if the time before it was this many times steeper.
inline constexpr double kSteeperLeadIn = 1.3;
/// The same where the start cuts that time short, so that it is measured less well.
inline constexpr double kSteeperShortLeadIn = 2;
/// The time before a window is worth measuring from this part of the window's length.
inline constexpr double kShortestLeadIn = 1.0 / 6;
/// The time before a window was level if it grew at under this part of the rate.
inline constexpr double kLevelLeadIn = 0.5;
/// On a clean line, the slowest quarter keeps this part of the pace of the steepest. A morning's first and last do not.
inline constexpr double kEvenQuarters = 0.72;
/// Halves whose rates differ by less than this part are one straight line.
inline constexpr double kStraightWithin = 0.25;

// --- Above the noise, and new

/// What can fall by some amount can rise as far by chance, so a rise must be this many times the noise.
inline constexpr double kTimesNoise = 2.5;
/// Teeth may be taller than the rise in a window this long, which has seen many of them,
inline constexpr Seconds kManyTeeth = 90min;
/// if the rise is this many times the straying of their troughs.
inline constexpr double kTimesScatter = 8;
/// Over more than a day, load that comes and goes has been seen doing both, and less is enough.
inline constexpr double kTimesScatterOverDays = 4;
/// The usual falls are taken from this many times the window's length.
inline constexpr double kSetbackWindows = 16;
/// A level held this recently is no news. It takes in a weekly cycle.
inline constexpr Seconds kLookBack = 8 * 24h;
/// At least this part of the rise must be above every such level.
inline constexpr double kNewPart = 0.25;
/// A runaway has had less time to prove itself, and needs more.
inline constexpr double kNewPartOfRunaway = 0.5;
/// A wide bucket's peak counts as held only if it is this much above the peaks that were seen to be brief.
inline constexpr double kAboveBriefPeaks = 1.1;

// --- Large enough. Rises are in multiples of the setting min_growth_ratio.

/// A window of this length needs the setting itself, and a shorter one more in proportion.
inline constexpr Seconds kReferenceWindow = 1h;
/// The load of a day can add the setting in this time, again and again until the evening.
inline constexpr Seconds kMorningPace = 45min;
/// But it swings by no more than this, unless the load already shows as teeth about as tall as the rise.
inline constexpr double kDailySwing = 8;
/// Load moves memory both ways. A rise of more than this many times the noise is less like a morning, by the square.
inline constexpr double kClearerThanLoad = 7;
/// A morning is over after this long.
inline constexpr Seconds kLongestMorning = 18h;
/// A whole daily cycle fits in this with room to spare, so it cannot pass for a rise.
inline constexpr Seconds kBeyondDailyCycle = 36h;
/// An instance that has been seen for this long has shown its cycles.
inline constexpr Seconds kCyclesKnown = 7 * 24h;
/// Growth that is no morning is a leak at this rise, however slow or noisy.
inline constexpr double kLastingRise = 2.5;
/// Beyond a daily cycle, this is enough.
inline constexpr double kRiseOverDays = 1.25;
/// No line is straight enough to need less than this: the smoothest workloads drift as much.
inline constexpr double kLeastRise = 0.4;
/// Short of kLastingRise, growth must add the setting within this time: by default it would double in a month.
inline constexpr Seconds kSlowestLeak = 60h;
/// With less time left than this, a night's sleep and more, less rise is needed in proportion,
inline constexpr Seconds kTimeToWait = 12h;
/// down to this part,
inline constexpr double kLeastLeisure = 0.1;
/// but only in a window longer than this: a burst of load can fill any room.
inline constexpr Seconds kLongestBurst = 25min;
/// This part of the rise that makes a leak makes a suspect, or brings back a leak that a restart cut off.
inline constexpr double kSuspectPart = 0.5;

// --- Long enough

/// No verdict but a runaway's comes sooner.
inline constexpr Seconds kLearningTime = 10min;
inline constexpr Seconds kShortestSuspicion = 6min;
/// Longer than the ramp of a typical batch job or burst of load.
inline constexpr Seconds kShortestLeak = 13min;
/// Everything grows fast in this first part of a warm-up, so windows may leave it out.
inline constexpr double kStartingRush = 0.2;
/// A warm-up is not waited out when the time left is under this part of the time that it has grown. A cache that is
/// sized for its limit has mostly stopped by then.
inline constexpr double kPressing = 2.0 / 3;
/// A runaway adds this much a second, adds kRunawayRise to its level, and has under kRunawayTimeLeft.
inline constexpr double kRunawayBytesPerSecond = 20 * kMiB;
inline constexpr double kRunawayRise = 0.25;
inline constexpr Seconds kRunawayTimeLeft = 1h;

// --- Growth in steps, which no line follows until there are many

/// A tread is a stretch in which the lasting floor rises by under this part of all the growth,
inline constexpr double kRiseInTread = 1.0 / 32;
/// for at least this part of the time, and this long. An even rise makes none, since it takes less time for as much.
inline constexpr double kShortestTreadPart = 1.0 / 14;
inline constexpr Seconds kShortestTread = 150s;
/// The last tread only has to show that the last step was kept, and is not the top of a peak.
inline constexpr Seconds kShortestLastTread = 100s;
/// A pool or a heap that finds its size takes a step or two. This many make a suspect, and one more a leak.
inline constexpr std::size_t kStepsToSuspect = 3;
/// That is for steps whose sizes are within this factor, as one cause makes them. A job's phases differ by more, so it
/// takes more of those.
inline constexpr double kLikeSteps = 2.5;
inline constexpr std::size_t kUnlikeStepsToLeak = 7;
/// Records are broken ever more seldom and by ever less. A leak's last step is at least this part of the mean of the
/// earlier ones, and its last tread at most this many times their mean.
inline constexpr double kUnshrunkStep = 0.6;
inline constexpr double kUnstretchedTread = 2;
/// A leak in steps has ended after this many times its longest tread.
inline constexpr double kTreadsToEnd = 3;

// --- Growth that stops

/// However noisy or uneven the growth, an alarm needs some of it in this last part of the window, or this time.
inline constexpr double kLatestPart = 0.08;
inline constexpr Seconds kLatestTime = 150s;

/// A stop is told from a pause by the spans before it: each must have risen by this many times the series' thickness.
inline constexpr double kSmoothRise = 1.5;
inline constexpr double kSpansBeforeStop = 4;
/// A forecast outlives a stop by this long, which is more than a scrape or a garbage collection takes.
inline constexpr Seconds kShortestStop = 2min;
/// And any stop has three readings, with room for their jitter.
inline constexpr double kSpacingsInStop = 2.2;
/// A stop must outlast the longest that this growth has come back from by this factor.
inline constexpr double kLongerThanStops = 1.5;
/// A longer stop, such as a night, does not count there: a countdown through it would be wrong for too long.
inline constexpr Seconds kLongestLearntStop = 10min;
/// Growth has ended after standing still for this many of its usual pauses,
inline constexpr double kPatientPauses = 3;
/// but for at least and at most these parts of the time that it grew.
inline constexpr double kLeastPatience = 1.0 / 6;
inline constexpr double kMostPatience = 0.4;
/// Beyond this, only noise makes the wait longer.
inline constexpr Seconds kLongPatience = 24h;
/// An alarm waits at least this long; a suspicion, or a smooth series that has stopped, kShortestEnd.
inline constexpr Seconds kShortestClearing = 10min;
inline constexpr Seconds kShortestEnd = 5min;
inline constexpr double kReadingsToEnd = 10;
/// Slow growth hides in the wandering of the level, so it gets the time to add this part, up to kLongestHiding.
inline constexpr double kHiddenRise = 0.1;
/// A heap's level is an estimate, which the garbage that one collection leaves and the next frees can move by this
/// much.
inline constexpr double kHiddenRiseOfHeap = 0.3;
inline constexpr Seconds kLongestHiding = 3h;
/// Growth that resumes within this time had only paused, as a leak per request does at night.
inline constexpr Seconds kLongestPause = 24h;
/// The next wait then outlasts that pause, up to this.
inline constexpr Seconds kLongestLearntPatience = 36h;

// --- The rate

/// The rate is measured over at most this time or this many readings, whichever is longer,
inline constexpr Seconds kLongestMeasure = 14 * 24h;
inline constexpr double kReadingsInMeasure = 30;
/// and over at least this part of that, and this time.
inline constexpr double kShortestMeasurePart = 0.125;
inline constexpr Seconds kShortestMeasure = 3min;
/// A change of pace counts from this many times the series' thickness; a brief one, which may be a tooth, from twice.
inline constexpr double kChangeOfPace = 2;
/// A measure of at least this part of the leak tells how long it is wont to pause.
inline constexpr double kTellingPart = 1.0 / 3;
/// Where lengths are tried one after another, each is this many times the last.
inline constexpr double kLengthStep = 1.5;

// --- Falls, restarts and fixes

/// A reading under this part of the recent floor is a restart, a collection or a bad sample.
inline constexpr double kSuddenFall = 0.8;
inline constexpr std::size_t kRecentBuckets = 8;
/// Collectors let a heap double at most, so a fall to under this part is a restart.
inline constexpr double kDeeperThanCollection = 0.4;
/// Nor do they wait this long.
inline constexpr Seconds kLongerThanCollection = 20h;
/// A level held for less than this, as by a batch job, needs no restart to come down from.
inline constexpr Seconds kSettledLevel = 15min;
/// A process gives its memory back as it ends, and its exit comes last: systemd waits 90 s for it, and a pod's grace
/// period may be minutes. A leak whose memory has gone stands for this long, to see whether its instance goes too.
inline constexpr Seconds kLongestExit = 4min;
/// Children that end with this part of a leak's growth end that leak, as a restart does.
inline constexpr double kLostWithProcess = 0.5;
/// A fall undoes growth if it leaves less than this part of it.
inline constexpr double kUndoneTo = 1.0 / 3;
/// An instance had come to rest if the last kRestingAge of its life added under kRestingRise of all that it gained.
inline constexpr double kRestingAge = 1.0 / 3;
inline constexpr double kRestingRise = 0.1;
/// Rates within this factor of each other are the same leak, under another load.
inline constexpr double kSameLeak = 2;
/// A fix is believed after this time, this many readings, and the time that the leak needed for this rise.
inline constexpr Seconds kShortestProof = 10min;
inline constexpr double kReadingsInProof = 16;
inline constexpr double kProvingRise = 2;
/// Where no restart was seen, also after this part of the time that it leaked: the fall may be a collection.
inline constexpr double kProofAfterCollection = 0.25;
/// A leak that is neither back nor fixed is forgotten after this many times its length, and this many of its pauses.
inline constexpr double kLengthsToForget = 2;
inline constexpr double kPausesToForget = 4;
/// Over a weekend.
inline constexpr Seconds kFixShownFor = 72h;

/// Climbs that end within this many warm-ups, far from any limit, may be teeth.
inline constexpr double kBriefClimb = 2;

// --- Workloads

/// A target that lived for less is not remembered, unless it leaked or was killed.
inline constexpr Seconds kShortLife = 10min;
/// Longer than a holiday's pause in deploying.
inline constexpr Seconds kEndedKeptFor = 14 * 24h;
/// A replica that began this recently when an older one ends is its replacement.
inline constexpr Seconds kLongestOverlap = 1h;

// --- Kills

/// Where nothing counts kills, a fall to under kFallOfKill from within kNearLimit of the limit is one.
inline constexpr double kFallOfKill = 0.5;
inline constexpr double kNearLimit = 0.05;
/// The last reading may also fall short by one reading's growth, up to this part of the limit.
inline constexpr double kMostUnseenGrowth = 0.25;
/// A life climbed to its kill if, in its middle, the floor covered this part of the way left. An even climb covers
/// most.
inline constexpr double kClimbedPart = 0.2;
/// And this part of the limit, or a level floor just under it would climb by its noise.
inline constexpr double kLeastClimb = 0.01;
/// With fewer readings, a life cannot be seen to be level.
inline constexpr std::size_t kReadingsOfLife = 3;
/// A run of kills is over after this many times the longest gap in it,
inline constexpr double kGapsToEndKills = 3;
/// but not within the kubelet's back-off.
inline constexpr Seconds kShortestKillWait = 15min;
/// Slower crash loops are found by their growth.
inline constexpr Seconds kLongestLoopWait = 12h;
/// Spans a nightly job.
inline constexpr Seconds kLongestBurstWait = 36h;

// --- Shapes, which explain a verdict and never decide one

/// A shape describes this much of the past, cut into this many parts.
inline constexpr Seconds kShapeSpan = 72h;
inline constexpr int kShapeParts = 12;
/// Teeth or a cycle of less than this part of the level are noise.
inline constexpr double kNotableSwing = 0.15;
/// A rise of less than this part of the level, and of the least growth, is still level.
inline constexpr double kNotableRise = 0.01;
inline constexpr double kNotablePartOfLeast = 0.125;
/// A step is worth a word from this part of the level.
inline constexpr double kNotableStep = 0.05;
/// A warm-up made this part of its rise in its first part,
inline constexpr double kEarlyRise = 0.2;
/// and is over when its last sixth adds less than this part.
inline constexpr double kWarmedUp = 0.01;
/// Uneven growth is still going on if its last third adds this part.
inline constexpr double kLateRise = 1.0 / 6;
/// Fewer steps are evenly spaced by chance.
inline constexpr std::size_t kFewestSteps = 5;
/// A step is at least this part of the largest, and steps make at least this part of the rise.
inline constexpr double kSmallestStep = 0.2;
inline constexpr double kRiseInSteps = 0.8;
/// Steps are looked for down to this much of the past.
inline constexpr Seconds kShortestStairs = 2min;
/// Each gap between steps is within this part of the period, and has this many buckets, or it was not seen.
inline constexpr double kEvenSteps = 0.25;
inline constexpr double kBucketsInTread = 2.5;
/// Peaks that stand above a tread by more than this part of a step make it a tooth.
inline constexpr double kFlatTread = 1.0 / 3;
/// Fewer say nothing of whether it is level.
inline constexpr std::size_t kFewestBucketsInTread = 4;
/// A period is claimed once it has stayed within kSamePeriod for kPeriodsToClaim more steps.
inline constexpr double kSamePeriod = 0.1;
inline constexpr double kPeriodsToClaim = 2;
/// Cache explains a rising total from this part of what is held.
inline constexpr double kNotableCache = 0.25;
/// Steps drown in noise as the level rises. They are taken to go on for this many periods, or this part of the leak.
inline constexpr double kUnseenPeriods = 15;
inline constexpr double kUnseenPart = 0.5;

}  // namespace memscout::analysis::rule
