// SPDX-License-Identifier: GPL-2.0
/* The formats that programs write by default. Adding one takes one entry here. */
#include <linux/time64.h>
#include "known.h"

#define QUOTED		"\"[^\"\\\\]*+(?:\\\\.[^\"\\\\]*+)*+\""
#define CELL		"(?:\"[^\"]*+\")*+[^,\"]*+"
#define LEVEL		"(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|FATAL|SEVERE|FINE\\w*)"
/* A bracket with only a number in it is no name. */
#define THREAD		"\\[ *(?<thread>[^]]*[^]\\d ][^]]*?) *\\]"
#define NANO_STAMP	"\\d{4}-\\S{14}\\.\\d{9}(?:Z|[+-][\\d:]+)"
#define TAG		"(?<program>[^][\\s:]++)(?:\\[(?<pid>\\d+)\\])?:(?: |$)(?<payload>)"
#define PG_DURATION	"duration: (?<duration>[\\d.]++ ms)"

#define COMBINED	"\\S+ .*?\\[(?<time>\\d\\d/[^]]+)\\] " \
			QUOTED " \\S+ \\S+(?: " QUOTED "){2}"
#define COMBINED_SAMPLE	"::1 - - [25/Apr/2024:07:32:35 +0200] \"GET / HTTP/1.1\" 200 27 \"-\" \"-\""
/* The stamp of the common log format, in any column of a line that starts with no other. */
#define ACCESS		"^(?!\\[?\\d{4}-\\d\\d-)(?<message>)(?:[^[]*+\\[|.{0,400}?)" \
			"(?<time>\\d\\d/[A-Z][a-z]{2}/\\d{4}:[\\d:.]+(?: [+-]\\d{4})?)"

/* A JSON object has a member with this name, whose value starts so. */
#define HAS(name, value)	"(?=.*?\"" name "\":\\s*" value ")"
#define DURATION_KEY		"(?i:duration|elapsed|latency|took)"

const struct log_known log_known_formats[] = {
	/* Collectors */
	{
		.name = "docker", .about = "Docker", .syntax = LOG_SYNTAX_JSON, .wraps = true,
		.pattern = HAS("log", "\"") HAS("stream", "\"std"),
		.sample = "{\"log\":\"2024-04-25T05:32:35.750Z tid=4243 took 250 ms\\n\","
			  "\"stream\":\"stdout\",\"time\":\"2024-04-25T05:32:35.790123456Z\"}",
	}, {
		.name = "journal", .about = "the journal", .syntax = LOG_SYNTAX_JSON, .wraps = true,
		.pattern = HAS("__REALTIME_TIMESTAMP", ""),
		.sample = "{\"__REALTIME_TIMESTAMP\":\"1714023155790123\",\"_PID\":\"4242\","
			  "\"TID\":\"4243\",\"_SOURCE_REALTIME_TIMESTAMP\":\"1714023155750000\","
			  "\"MESSAGE\":\"took 250 ms\"}",
	}, {
		.name = "cri", .about = "CRI", .wraps = true,
		.pattern = "^(?<time>\\d{4}-\\S+) std(?:out|err) (?:F|(?<partial>P))(?: |$)"
			   "(?<payload>)",
		.sample = "2024-04-25T05:32:35.790123456Z stdout F 2024-04-25T05:32:35.750Z "
			  "tid=4243 took 250 ms",
	}, {
		.name = "syslog", .about = "syslog (RFC 5424)", .wraps = true,
		.pattern = "^<\\d+>1 (?<time>\\d\\S+) \\S+ (?:-|(?<program>\\S+)) (?:(?<pid>\\d+)|"
			   "\\S+) \\S+ (?:-|(?:\\[(?:" QUOTED "|[^]\"])*+\\])+) ?(?<payload>)",
		.sample = "<14>1 2024-04-25T05:32:35.79Z host app 4242 - - "
			  "2024-04-25T05:32:35.750Z tid=4243 took 250 ms",
	}, {
		.name = "syslog", .about = "syslog", .wraps = true,
		.pattern = "^(?:<\\d+>)?(?<time>[A-Z][a-z]{2} [ \\d]\\d \\d\\d:[\\d:.]+|"
			   "(?:\\d{4}-\\S+|\\d{10}\\.\\d{6}|\\w{3} \\d{4}-\\S+ \\S+ \\S+)"
			   "(?= \\S+ (?:\\S+\\]|kernel): )|\\d{4}-\\S+\\.\\d{6}[+-][\\d:]+) "
			   "(?! *\\[?(?i:" LEVEL ")\\b)(?:[\\w.:-]++(?<!:) )?(?!" LEVEL ")" TAG,
		.sample = "Apr 25 07:32:35 host app[4242]: 2024-04-25T05:32:35.750Z tid=4243 took "
			  "250 ms",
	}, {
		.name = "journal", .about = "the journal on mono", .wraps = true,
		.clock = LOG_CLOCK_MONO, .time_unit_ns = NSEC_PER_SEC,
		.pattern = "^\\[ *(?<time>\\d{1,9}\\.\\d{6})\\] [\\w.-]+ "
			   "(?=\\S+\\]: |kernel: )" TAG,
		.sample = "[ 1234.750000] host app[4242]: took 250 ms",
	}, {
		.name = "docker", .about = "docker compose", .wraps = true,
		.pattern = "^[A-Za-z][\\w.-]*[-_]\\d+ +\\|(?: |$)(?:(?<time>" NANO_STAMP ")"
			   "(?: |$))?(?<payload>)",
		.sample = "web-1  | 2024-04-25T05:32:35.750Z tid=4243 took 250 ms",
	}, {
		.name = "docker", .about = "docker logs -t", .wraps = true,
		.needs_inner_stamps = true,
		.pattern = "^(?<time>" NANO_STAMP ")(?: |$)(?<payload>)",
		.sample = "2024-04-25T05:32:35.790123456Z 2024-04-25T05:32:35.750Z tid=4243 took "
			  "250 ms",
	},

	/* Web servers and proxies */
	{
		.name = "haproxy", .about = "HAProxy", .field = "Ta or Tt",
		.unit_ns = NSEC_PER_MSEC, .stamped = LOG_STAMPED_START,
		.pattern = "^\\S+ \\[(?<time>\\d\\d/[^]]+)\\] \\S+ \\S+/\\S+ (?:-?\\d+/){2}(?:"
			   "(?:-?\\d+/){2})?\\+?(?<duration>\\d+) ",
		.sample = "10.0.0.1:3317 [25/Apr/2024:07:32:35.500] in be/s1 10/0/30/69/250 200 "
			  "27 - - ---- 1/1/1/1/0 0/0 \"GET / HTTP/1.1\"",
	}, {
		/* Istio puts up to three more fields after the flags. */
		.name = "envoy", .about = "Envoy", .field = "DURATION", .unit_ns = NSEC_PER_MSEC,
		.stamped = LOG_STAMPED_START,
		.pattern = "^\\[(?<time>\\d{4}-[^]]+)\\] " QUOTED " \\d+ \\S+ (?:"
			   "(?:[^\\s\"]+ ){0,2}" QUOTED " )?\\d+ \\d+ (?<duration>\\d+) (?:\\d+|-)"
			   "(?: " QUOTED "){5}",
		.sample = "[2024-04-25T05:32:35.500Z] \"GET / HTTP/2\" 200 - 0 27 250 249 \"-\" "
			  "\"curl\" \"f88e\" \"host\" \"10.0.0.2:80\"",
	}, {
		.name = "traefik", .about = "Traefik", .field = "the last column",
		.stamped = LOG_STAMPED_START,
		.pattern = "^" COMBINED " \\d+ \\S+ \\S+ (?<duration>\\d+ms)$",
		.sample = COMBINED_SAMPLE " 7 \"web@docker\" \"http://10.0.0.2:80\" 250ms",
	}, {
		.name = "traefik", .about = "Traefik JSON", .syntax = LOG_SYNTAX_JSON,
		.field = "Duration", .unit_ns = 1, .stamped = LOG_STAMPED_START,
		.pattern = HAS("StartUTC", "\"") HAS("RequestCount", ""),
		.sample = "{\"Duration\":250000000,\"RequestCount\":7,"
			  "\"StartUTC\":\"2024-04-25T05:32:35.5Z\","
			  "\"time\":\"2024-04-25T05:32:35Z\"}",
	}, {
		.name = "ingress-nginx", .about = "ingress-nginx", .field = "$request_time",
		.unit_ns = NSEC_PER_SEC, .stamped = LOG_STAMPED_END,
		.pattern = "^" COMBINED " \\d+ (?<duration>\\d+\\.\\d{3}) \\[[^]]*\\] ",
		.sample = COMBINED_SAMPLE " 431 0.250 [web-80] [] 10.0.0.2:80 27 0.249 200 9f1c",
	}, {
		.name = "caddy", .about = "Caddy", .syntax = LOG_SYNTAX_JSON, .field = "duration",
		.unit_ns = NSEC_PER_SEC, .stamped = LOG_STAMPED_END,
		.pattern = HAS("logger", "\"http\\.log\\."),
		.sample = "{\"level\":\"info\",\"ts\":1714023155.75,"
			  "\"logger\":\"http.log.access.log0\",\"msg\":\"handled request\","
			  "\"duration\":0.250}",
	}, {
		.name = "gin", .about = "Gin", .field = "the latency", .stamped = LOG_STAMPED_END,
		.pattern = "^\\[GIN\\] (?<time>[\\d/]+ - [\\d:]+) \\| *\\d+ *\\| *"
			   "(?<duration>[^\\s|]+) *\\|",
		.sample = "[GIN] 2024/04/25 - 07:32:35 | 200 |  250.000001ms |  10.0.0.1 | GET  "
			  "\"/\"",
	}, {
		.name = "uwsgi", .about = "uWSGI", .field = "msecs or micros",
		.stamped = LOG_STAMPED_START,
		.pattern = "^(?:\\{[^}]*\\} )*\\[pid: (?<pid>\\d+)\\|.*? bytes\\} \\["
			   "(?<time>[^]]+)\\] .* => generated \\d+ bytes in (?<duration>\\d+ "
			   "m[a-z]+)",
		.sample = "[pid: 4242|app: 0|req: 1/1] 10.0.0.1 () {34 vars in 500 bytes} [Thu "
			  "Apr 25 07:32:35 2024] GET / => generated 27 bytes in 250 msecs",
	}, {
		.name = "nginx", .about = "nginx access log", .stamped = LOG_STAMPED_END,
		.by_name = true,
		.pattern = ACCESS,
		.sample = COMBINED_SAMPLE " rt=0.250",
	}, {
		.name = "apache", .about = "Apache access log", .stamped = LOG_STAMPED_START,
		.by_name = true,
		.pattern = ACCESS,
		.sample = COMBINED_SAMPLE " duration=250000us",
	}, {
		.name = "gunicorn", .about = "gunicorn access log", .stamped = LOG_STAMPED_END,
		.by_name = true,
		.pattern = ACCESS,
		.sample = COMBINED_SAMPLE " duration=250000us",
	}, {
		/* Those three look the same. */
		.name = "access", .about = "web access log", .stamped = LOG_STAMPED_EITHER,
		.pattern = ACCESS,
		.sample = COMBINED_SAMPLE " duration=250ms",
	}, {
		.name = "nginx", .about = "nginx error log",
		.pattern = "^(?<time>\\d{4}/\\S+ \\S+) \\[[a-z]+\\] (?<pid>\\d+)#(?<tid>\\d+): ",
		.sample = "2024/04/25 07:32:35 [error] 4242#4243: *1 upstream timed out",
	}, {
		.name = "gunicorn", .about = "gunicorn error log",
		.pattern = "^\\[(?<time>\\d{4}-[^]]+)\\] \\[(?<pid>\\d+)\\] \\[[A-Z]+\\] "
			   "(?<message>)",
		.sample = "[2024-04-25 07:32:35 +0200] [4242] [INFO] Booting worker",
	},

	/* Databases */
	{
		.name = "postgresql", .about = "PostgreSQL csvlog", .field = "duration",
		.stamped = LOG_STAMPED_END,
		.pattern = "^(?<time>\\d{4}-[^,]+),(?:" CELL ",){2}(?<task>\\d+),(?:" CELL
			   ",){7}[^,]+,\\w{5},(?:\"" PG_DURATION ")?",
		.sample = "2024-04-25 07:32:35.750 CEST,\"u\",\"d\",4242,\"[local]\",66.2a,1,"
			  "\"SELECT\",,3/0,0,LOG,00000,\"duration: 250.000 ms\",,",
	}, {
		/* Only the start of the message counts, since a statement may say anything. */
		.name = "postgresql", .about = "PostgreSQL", .field = "duration",
		.stamped = LOG_STAMPED_END,
		.pattern = "(?:[^[]{0,96}+(?<=.)\\[(?<task>\\d+)(?:-\\d+)?\\](?:[^:]*+:){1,9}?"
			   "(?<=[A-Z]{3}:)|(?:[^:]*+:){1,9}?(?<=\\bLOG:))  (?! )(?:00000: )?(?:"
			   PG_DURATION ")?",
		.sample = "2024-04-25 07:32:35.750 CEST [4242] LOG:  duration: 250.000 ms",
	}, {
		.name = "postgresql", .about = "PostgreSQL jsonlog", .syntax = LOG_SYNTAX_JSON,
		.stamped = LOG_STAMPED_END,
		.pattern = HAS("error_severity", "\"") HAS("pid", "(?<task>\\d+)"),
		.sample = "{\"timestamp\":\"2024-04-25 07:32:35.750 CEST\",\"pid\":4242,"
			  "\"error_severity\":\"LOG\",\"message\":\"duration: 250.000 ms\"}",
	}, {
		/* MariaDB and MySQL 5.6 write the time only when the second has changed. */
		.name = "mysql", .about = "MySQL slow log", .field = "Query_time",
		.unit_ns = NSEC_PER_SEC, .stamped = LOG_STAMPED_END, .is_exclusive = true,
		.pattern = "^# (?:Time: (?<heading>)(?:(?<Y>\\d\\d)(?<m>\\d\\d)(?<d>\\d\\d) +)?"
			   "(?<time>.*)|Query_time: (?<duration>[\\d.]+) |(?<skip>User@Host|"
			   "Thread_id|Schema): )",
		.sample = "# Time: 2024-04-25T05:32:35.750000Z\n# Query_time: 0.250000  "
			  "Lock_time: 0.000000\nselect sleep(0.25);",
	}, {
		.name = "redis", .about = "Redis", .field = "DB loaded", .stamped = LOG_STAMPED_END,
		.pattern = "^(?<pid>\\d+):[MSCX] (?<time>\\d+ \\w+ [\\d :.]+) [-.*#] (?:DB loaded "
			   "from [^:]*: (?<duration>[\\d.]+ seconds)|(?<message>))",
		.sample = "4242:M 25 Apr 2024 07:32:35.750 * DB loaded from disk: 0.250 seconds",
	}, {
		.name = "mongodb", .about = "MongoDB", .syntax = LOG_SYNTAX_JSON,
		.field = "durationMillis", .unit_ns = NSEC_PER_MSEC, .stamped = LOG_STAMPED_END,
		.pattern = HAS("t", "\\{\\s*\"\\$date\"") HAS("ctx", "\"(?<thread>[^\"]*)"),
		.sample = "{\"t\":{\"$date\":\"2024-04-25T07:32:35.750+02:00\"},"
			  "\"ctx\":\"conn18\",\"msg\":\"Slow query\","
			  "\"attr\":{\"durationMillis\":250}}",
	}, {
		.name = "mongodb", .about = "MongoDB before 4.4", .field = "the last word",
		.stamped = LOG_STAMPED_END,
		.pattern = " +(?:[FEWID]\\d? +[A-Z_-]+ +|(?=\\[conn\\d+\\]))\\["
			   "(?<thread>[\\w-]+)\\] (?:(?:command|query|update|remove|insert|"
			   "getmore|transaction) .* (?<duration>\\d+ms)$)?",
		.sample = "2024-04-25T07:32:35.750+0200 I COMMAND [conn18] command d.c reslen:9 "
			  "250ms",
	},

	/* Runtimes and logging libraries */
	{
		.name = "jvm", .about = "JVM -Xlog", .field = "pauses", .stamped = LOG_STAMPED_END,
		.never_groups = true,
		.pattern = "^\\[(?:(?<time>\\d{4}-[^]]+)|(?<time>\\d{13})ms)\\](?=\\[)"
			   "(?:\\[[^]]*[^]\\d ] *\\])*+(?:\\[(?<pid>\\d+) *\\]\\["
			   "(?<tid>\\d+) *\\]|\\[(?<id>\\d+) *\\])?(?:\\[[^]]*\\])*+ "
			   "(?:GC\\(\\d+\\) (?:\\w: )?(?:(?<name>Pause.*?)(?: \\d+M\\S+)? "
			   "(?<duration>[\\d.,]+ms)$)?|(?<name>Safepoint \"\\w+\").* Total: "
			   "(?<duration>\\d+ ns))",
		.sample = "[2024-04-25T05:32:35.750+0000][4242][4243][gc] GC(7) Pause Young "
			  "(Normal) 106M->29M(163M) 250.000ms",
	}, {
		.name = "jvm", .about = "JVM -Xlog without times",
		.refusal = "its stamps count from the start of the JVM; run that with "
			   "-Xlog:gc:file=gc.log:time,pid,tid",
		.pattern = "^\\[(?<time>\\d+[.,]\\d{3})s\\]\\[",
		.sample = "[0.996s][info][gc] GC(0) Pause Full (System.gc()) 16M->5M(40M) 32.312ms",
	}, {
		.name = "spring-boot", .about = "Spring Boot",
		.pattern = " +" LEVEL " (?:\\[[^],]*,(?<trace>\\w*),(?<span>\\w*)[^]]*\\] )?"
			   "(?<pid>\\d+)? +--- (?:\\[[^]]*\\] )??\\[ *(?<tail>[^]]+)\\] (?:\\[(?:"
			   "(?<trace>\\w{32})-(?<span>\\w{16})| +)\\] )?(?!\\[)(?<message>)",
		.sample = "2024-04-25T07:32:35.750+02:00  INFO 4242 --- [shop] [nio-8080-exec-1] "
			  "a.Api : took 250 ms",
	}, {
		.name = "logback", .about = "logback or Log4j",
		.pattern = "\\]?(?<message>) +(?:" THREAD " +\\[?" LEVEL "\\b|"
			   "\\[?" LEVEL " *\\]? +" THREAD ")",
		.sample = "07:32:35.750 [pool-1-thread-5] INFO  a.Api - took 250 ms",
	}, {
		.name = "rails", .about = "Rails",
		.pattern = "^[DIWEFA], \\[(?<time>\\S+) #(?<pid>\\d+)\\] +[A-Z]+ -- (?<message>)",
		.sample = "I, [2024-04-25T07:32:35.750000 #4242]  INFO -- : Completed 200 OK in "
			  "250ms",
	}, {
		/* In C++ the id is the thread's, and in Go the process's. */
		.name = "glog", .about = "glog or klog",
		.pattern = "^[IWEF](?<Y>\\d{4})?(?<m>\\d\\d)(?<d>\\d\\d) "
			   "(?<time>\\d\\d:[\\d:.]+) +(?:(?<id>\\d+) )?(?<message>)",
		.sample = "I0425 07:32:35.750000    4242 a.cc:5] took 250ms",
	}, {
		.name = "pino", .about = "pino", .syntax = LOG_SYNTAX_JSON, .field = "responseTime",
		.unit_ns = NSEC_PER_MSEC, .stamped = LOG_STAMPED_END,
		.pattern = HAS("level", "") HAS("time", "") HAS("responseTime", "\\d") "(?:"
			   HAS("level", "\\d") "|" HAS("hostname", "\"") ")",
		.sample = "{\"level\":30,\"time\":1714023155750,\"pid\":4242,\"responseTime\":250}",
	}, {
		/* Whole numbers alone would be the program's own, in a unit of its choice. */
		.name = "zap", .about = "zap", .syntax = LOG_SYNTAX_JSON, .unit_ns = NSEC_PER_SEC,
		.pattern = HAS("level", "\"[a-z]") HAS("ts", "") HAS("msg", "\"")
			   HAS(DURATION_KEY, "\\d+(?:\\.\\d|e-)"),
		.sample = "{\"level\":\"info\",\"ts\":1714023155.75,\"msg\":\"request\","
			  "\"duration\":0.250}",
	}, {
		/* So would small numbers alone. */
		.name = "slog", .about = "slog", .syntax = LOG_SYNTAX_JSON, .unit_ns = 1,
		.pattern = "^\\{\\s*\"time\":\\s*\"[^\"]+\",\\s*\"level\":\\s*\"[A-Z][^\"]*\","
			   "\\s*\"(?:source|msg)\"" HAS(DURATION_KEY, "\\d{6,}+\\s*[,}]"),
		.sample = "{\"time\":\"2024-04-25T05:32:35.75Z\",\"level\":\"INFO\","
			  "\"msg\":\"request\",\"duration\":250000000}",
	}, {
		.name = "jmeter", .about = "JMeter", .syntax = LOG_SYNTAX_CSV, .field = "elapsed",
		.unit_ns = NSEC_PER_MSEC, .stamped = LOG_STAMPED_START,
		.pattern = "(?i)(?=.*\\btime.?stamp\\b)(?=.*\\belapsed\\b)"
			   "(?=.*\\b(?:response.?code|thread.?name)\\b)",
		.sample = "timeStamp,elapsed,label,responseCode\n1714023155500,250,home,200",
	}, {
		.name = "logcat", .about = "logcat",
		.pattern = "^(?:(?<Y>\\d{4})-)?(?<m>\\d\\d)-(?<d>\\d\\d) (?<time>\\d\\d:[\\d:.]+"
			   "(?: [+-]\\d{4})?) +(?:(?<pid>\\d+) +(?<tid>\\d+) "
			   "[VDIWEF] |[VDIWEF]/[^(]*\\( *(?<pid>\\d+)\\): )(?<message>)",
		.sample = "04-25 07:32:35.750  4242  4243 W Looper  : Slow dispatch took 250ms",
	}, {
		.name = "chromium", .about = "Chromium",
		.pattern = "^\\[(?:(?<pid>\\d+):(?<tid>\\d+):|(?<id>\\d+):)?(?<m>\\d\\d)"
			   "(?<d>\\d\\d)/(?<H>\\d\\d)(?<M>\\d\\d)(?<S>\\d\\d)(?:\\."
			   "(?<f>\\d+))?:[^]]+\\](?<message>)",
		.sample = "[4242:4243:0425/073235.750000:INFO:a.cc(1)] load took 250 ms",
	},

	/* The system */
	{
		.name = "strace", .about = "strace", .field = "-T", .unit_ns = NSEC_PER_SEC,
		.stamped = LOG_STAMPED_START,
		.pattern = "^(?:(?:\\[pid +)?(?<tid>\\d+)(?:<[^>]*>)?\\]? +)?"
			   "(?<time>\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?|\\d{10}\\.\\d+) "
			   "(?:\\+\\+\\+ |--- SIG|(?<end><\\.\\.\\. )(?<name>\\w+) resumed>|"
			   "(?<name>\\w+)\\((?=.*(?: = |<unfinished)))(?:.*<"
			   "(?<duration>\\d+\\.\\d+)>$)?",
		.sample = "4243  07:32:35.500000 read(3, \"\", 3) = 0 <0.250000>",
	}, {
		.name = "dmesg", .about = "dmesg", .clock = LOG_CLOCK_PERF,
		.time_unit_ns = NSEC_PER_SEC,
		.pattern = "^(?:<\\d+>)?\\[ *(?<time>\\d{1,9}\\.\\d{6})\\](?:\\[ *T"
			   "(?<tid>\\d+)\\])?(?<message>)(?: [^][\\s]+\\["
			   "(?<id>\\d+)\\]:)?",
		.sample = "[ 1234.750000][ T4243] probe took 250 ms",
	}, {
		.name = "kmsg", .about = "/dev/kmsg", .clock = LOG_CLOCK_PERF,
		.time_unit_ns = NSEC_PER_USEC,
		.pattern = "^\\d+,\\d+,(?<time>\\d+),[-+c](?:,caller=T(?<tid>\\d+))?[^;]*;"
			   "(?<message>)",
		.sample = "6,1021,1234750000,-,caller=T4243;probe took 250 ms",
	},

	/* Anything else gives only what it states. */
	{
		.name = "text", .about = "text",
		.sample = "2024-04-25T05:32:35.750Z tid=4243 took 250 ms",
	}, {
		.name = "json", .about = "JSON lines", .syntax = LOG_SYNTAX_JSON,
		.sample = "{\"time\":\"2024-04-25T05:32:35.750Z\",\"tid\":4243,"
			  "\"duration_ms\":250}",
	}, {
		.name = "csv", .about = "CSV", .syntax = LOG_SYNTAX_CSV,
		.sample = "time,tid,duration_ms\n2024-04-25T05:32:35.750Z,4243,250",
	},
	{ }
};
