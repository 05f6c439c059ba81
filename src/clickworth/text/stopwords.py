"""Words that carry grammar and no subject. Those that people shop with ("best", "free", "new") stay out."""

from functools import cache

_LISTS = {
    "en": """a about above according across after afterwards again against all almost along already also
        although always am among amongst an and another any anybody anyone anything anywhere are aren't
        around as at be became because become becomes been before behind being below beneath beside besides
        between beyond both but by can can't cannot could couldn't despite did didn't do does doesn't doing
        don't done during e.g. each eg either else elsewhere enough especially et etc even ever every
        everybody everyone everything everywhere except few for from further furthermore had hadn't has
        hasn't have haven't having he he'd he'll he's hence her here here's hereby herein hers herself him
        himself his how however i i'd i'll i'm i've i.e. ie if in indeed instead into is isn't it it'll it's
        its itself just least less let let's many may maybe me meanwhile might mine more moreover most mostly
        much must my myself namely near nearly neither never nevertheless no nobody none nor not nothing now
        nowhere of off often on once one ones only onto or other others otherwise ought our ours ourselves
        out over own per perhaps please quite rather really same several shall she she'd she'll she's should
        shouldn't since so some somebody somehow someone something sometimes somewhat somewhere still such
        than that that's the their theirs them themselves then there there's thereby therefore these they
        they'd they'll they're they've this those though through throughout thus till to together too toward
        towards under unless unlike until up upon us various versus very via vs was wasn't we we'd we'll
        we're we've were weren't what what's whatever when whenever where whereas whereby wherein wherever
        whether which whichever while whilst who who's whoever whom whose why will with within without won't
        would wouldn't yes yet you you'd you'll you're you've your yours yourself yourselves""",
    "de": """ab aber alle allem allen aller allerdings alles als also am an andere anderem anderen anderer
        anderes anders ans auch auf aufs aus außer außerdem bald bei beide beiden beim bereits besonders bevor
        bin bis bisher bist bitte bzw ca da dabei dadurch dafür dagegen daher damit danach dank dann daran
        darauf daraus darf darin darum darüber das dass davon dazu daß dein deine deinem deinen deiner deines
        dem den denen denn dennoch der deren des deshalb dessen dich die dies diese diesem diesen dieser
        dieses dir doch dort du durch dürfen eben eher eigentlich ein eine einem einen einer eines einige
        einigen einiger einmal er erst es etwa etwas euch euer eure euren falls fast für fürs ganz gar geben
        gegen gegenüber genau gerade gern gerne gewesen gibt hab habe haben hast hat hatte hatten heute hier
        hin hinter hätte ich ihm ihn ihnen ihr ihre ihrem ihren ihrer ihres im immer in indem innerhalb ins
        insbesondere ist ja je jede jedem jeden jeder jedes jedoch jene jetzt jeweils kann kannst kaum kein
        keine keinem keinen keiner konnte konnten können könnt könnte könnten lassen laut lässt mal man manche
        mehr mehrere mein meine meinem meinen meiner meist mich mir mit muss musste möchte möchten müssen nach
        nachdem natürlich neben nein nicht nichts nie noch nun nur ob obwohl oder oft ohne pro rund schon sehr
        sei seid sein seine seinem seinen seiner seines seit selbst sich sie sind so sogar solche solchen soll
        sollen sollte sollten somit sondern sonst sowie sowohl statt stets trotz um und uns unser unsere
        unserem unseren unserer unseres unter usw viel viele vielen vielleicht vom von vor war waren warum was
        weder wegen weil weiter weitere weiteren welche welchem welchen welcher welches wenig weniger wenn wer
        werde werden wie wieder will wir wird wirklich wirst wo wohl wollen wollte worden wurde wurden während
        wäre würde würden z.b. zu zudem zum zur zwar zwischen über überhaupt""",
    "es": """a acá además ahora ahí al algo alguien alguna algunas alguno algunos algún allí ambos ante antes
        aquel aquella aquellos aquí así aun aunque aún bien cada casi como con contigo contra cual cuales
        cualquier cuando cuanto cuya cuyo cuál cuándo cuánto cómo de debe deben del demás dentro desde después
        donde durante dónde e el ella ellas ello ellos en entonces entre era eran eres es esa esas ese eso
        esos esta estaba estamos estar estas este esto estos estoy está están estás etc fue fueron ha haber
        había hace hacen hacer hacia han has hasta hay he hemos hoy incluso la las le les lo los luego me
        mediante menos mi mientras mis misma mismas mismo mismos mucha muchas mucho muchos muy más mí nada
        nadie ni ninguna ningún no nos nosotros nuestra nuestras nuestro nuestros nunca o os otra otras otro
        otros para pero poco podemos podrá podrás podría por porque pueda puede pueden puedes pues que quien
        quienes quién qué se sea sean según ser será si sido siempre siendo sin sino sobre solo somos son soy
        su sus sí sólo tal también tampoco tan tanto te tenemos tener tengo ti tiene tienen tienes toda todas
        todavía todo todos tras través tu tus tú u un una unas uno unos usted ustedes va vamos van varias
        varios vez vosotros vuestra vuestro y ya yo él""",
    "fr": """a afin ai ainsi alors après as assez au aucun aucune aujourd'hui auprès aussi autant autour autre
        autres aux avaient avait avant avec avez avoir avons ayant beaucoup bien c car ce ceci cela celle
        celles celui cependant certaines certains ces cet cette ceux chacun chaque chez ci comme comment
        contre d dans de depuis des doit doivent donc dont du durant dès déjà elle elles en encore enfin
        ensuite entre es est et etc eu eux faire fait faut font fut grâce ici il ils j jamais je jusqu jusque
        l la laquelle le lequel les leur leurs lors lorsqu lorsque lui là m ma mais malgré me mes moi moins
        mon même mêmes n ne ni non nos notamment notre nous on ont ou oui où par parce parfois parmi pas
        pendant peu peut peuvent plus plusieurs plutôt pour pourquoi pourrez pouvez puis puisqu puisque qu
        quand que quel quelle quelles quelque quelques quels qui quoi rien s sa sans se selon sera serait
        seront ses si soit sommes son sont sous souvent suis sur surtout t ta tant te tel telle tes toi ton
        toujours tous tout toute toutes trop très tu un une vers via voici voilà vos votre vous y à ça
        également étaient était étant êtes être""",
    "pt": """a agora ainda algo alguma algumas alguns algum ali além antes ao aos apenas após aquela aquele
        aqui as assim através até bem cada com como contra cujo da daqui das de dela dele deles dentro depois
        desde dessa desse desta deste deve devem do dos durante e ela elas ele eles em enquanto entre então
        era eram essa essas esse esses esta estamos estar estas estava este estes estou está estão etc eu faz
        fazer foi for foram havia hoje há isso isto já lhe lhes lá mais mas me menos mesma mesmo meu meus
        minha minhas muita muitas muito muitos na nada nas nem nenhum nessa nesse nesta neste no nos nossa
        nossas nosso nossos num numa nunca não nós o onde os ou outra outras outro outros para pela pelas pelo
        pelos pode podem pois por porque porém pouco pra quais qual qualquer quando quanto quase que quem se
        seja sem sempre sendo ser será seu seus sido sim sob sobre somos sou sua suas são só tal também tanto
        te tem temos tenho ter teu teve tinha toda todas todo todos tu tua tudo tão têm um uma umas uns vai
        vamos vez você vocês várias vários vão à às é""",
    "it": """a abbiamo ad agli ai al alcune alcuni all alla alle allo allora altra altre altri altro anche
        ancora avere aveva c che chi ci ciò come con contro cosa così cui d da dagli dai dal dall dalla dalle
        degli dei del dell della delle dello dentro deve di dopo dove durante e ed era erano essere fa fare
        fino fra già gli grazie ha hai hanno ho i il in infatti inoltre invece io l la le lei li lo loro lui
        ma mai me meno mentre mi mia mio molte molti molto ne negli nei nel nell nella nelle nello noi non
        nostra nostre nostri nostro o oggi ogni oltre oppure ora per perché però più poco poi possono presso
        proprio puoi può qualche quale quali qualsiasi quando quanto quasi quella quelle quelli quello quest
        questa queste questi questo qui quindi sarà se sei sempre senza si sia siamo solo sono sopra sotto
        stata stato stesso su sua sue sugli sui sul sull sulla sulle suo suoi tanto te ti tra tu tua tue tuo
        tuoi tutta tutte tutti tutto un una uno verso vi voi vostra vostro è""",
    "nl": """aan achter al alle alleen alles als altijd ander andere ben bent bij binnen daar daarom dan dat
        de deze die dit doen door dus echter een eens elk elke en er even geen had hadden haar heb hebben hebt
        heeft heel hem hen het hier hij hoe hun ieder iedere iemand iets ik in is ja je jij jou jouw jullie
        kan kun kunnen kunt maar mag me meer men met mij mijn moet moeten na naar naast niet niets nog nooit
        nu of om omdat onder ons onze ook op over per sinds te tegen tijdens toch toen tot tussen u uit uw
        vaak van vanaf veel via voor vooral waar waarom wanneer want waren was wat we weer wel welke werd wie
        wij wil wilt worden wordt zal ze zeer zelf zich zij zijn zo zoals zodat zonder zou zullen""",
}
_LIBRARY_CODES = {"no": "nb", "nn": "nb"}


@cache
def stop_words(language: str) -> frozenset[str]:
    """In lower case, for an ISO 639-1 code. Empty for a language that has no list."""
    if language in _LISTS:
        return frozenset(_LISTS[language].split())
    from stop_words import safe_get_stop_words

    return frozenset(word.lower() for word in safe_get_stop_words(_LIBRARY_CODES.get(language, language)))
